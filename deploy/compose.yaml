# Two shards with two replicas each, behind one query server, on one host:
#
#   gqbe build edges.tsv --out my-index --shards 2
#   export GQBE_TOKEN=$(openssl rand -hex 32)
#   INDEX=$PWD/my-index docker compose --file deploy/compose.yaml up --build
#
# There is no TLS here, hence --insecure: the shards are on a network with no way out, and the query
# server's ports are published on loopback only.
name: gqbe

x-server: &server
  image: gqbe:0.3.0
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  restart: unless-stopped
  stop_grace_period: 15s
  environment:
    GQBE_TOKEN: ${GQBE_TOKEN:?Choose a token}
    GQBE_INDEX_TOKEN: ${GQBE_TOKEN}

x-index-server: &index-server
  <<: *server
  networks: [shards]
  volumes: ["${INDEX:?Name the folder of an index with two shards}:/srv/index:ro"]
  deploy: {replicas: 2}

services:
  shard-0:
    <<: *index-server
    command: [index-server, --index=/srv/index, --shard=0, --listen=0.0.0.0:50051, --insecure]

  shard-1:
    <<: *index-server
    command: [index-server, --index=/srv/index, --shard=1, --listen=0.0.0.0:50051, --insecure]

  query:
    <<: *server
    build: {context: .., dockerfile: deploy/Dockerfile}
    command:
      - query-server
      - --index-server=shard-0:50051
      - --index-server=shard-1:50051
      - --listen=0.0.0.0:50051
      - --http=0.0.0.0:8080
      - --insecure
    networks: [default, shards]
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]

networks:
  shards: {internal: true}
