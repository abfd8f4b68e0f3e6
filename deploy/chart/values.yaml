# The image built from deploy/Dockerfile, in a registry of yours.
image:
  repository: gqbe
  tag: ""  # Default: the chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: []

# The snapshots to serve. To update the graph, add the new one, wait until its pods are ready, and then
# remove the old one.
snapshots:
  - name: v1
    # As given to `gqbe build --shards`.
    shards: 2
    # The index's folder, as an rclone path. Each pod copies only its own shard. With `claim`, a path
    # within that volume.
    source: ":s3,env_auth:my-bucket/my-index"
    # A PersistentVolumeClaim that many pods can read, in place of remote storage.
    claim: ""

fetch:
  image: rclone/rclone:1.71
  # A Secret whose entries become rclone's environment, such as AWS_ACCESS_KEY_ID.
  secret: ""

indexServer:
  replicas: 2
  # Memory must hold the shard; docs/sizing.md has the formula.
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {memory: 4Gi}
  # Further options, such as --otlp-endpoint=http://collector:4317.
  args: []
  nodeSelector: {}
  tolerations: []

queryServer:
  minReplicas: 2
  maxReplicas: 10
  targetCpuPercent: 70
  # The id of the only snapshot to read, in quotes, for rolling back. Default: the latest complete build.
  snapshot: ""
  # Also serve the explorer page and the JSON API, on port 8080.
  http: false
  resources:
    requests: {cpu: "1", memory: 1Gi}
    limits: {memory: 4Gi}
  args: []
  nodeSelector: {}
  tolerations: []

tls:
  # A Secret with tls.crt, tls.key and ca.crt, valid for the host names RELEASE-query and RELEASE-index.
  # Default: RELEASE-tls, which `helm install` makes with an authority of its own, and upgrades keep.
  secret: ""

tokens:
  # A Secret with the entries `api` (for applications) and `index` (for the query servers).
  # Default: RELEASE-tokens, which `helm install` makes, and upgrades keep.
  secret: ""

# `helm template` and Argo CD render no secrets, since each rendering would give other ones. Make them once:
#   helm template RELEASE deploy/chart --namespace NAMESPACE --set generateSecrets=true \
#     --show-only templates/secrets.yaml | kubectl create --namespace NAMESPACE --filename -
generateSecrets: false

networkPolicy:
  enabled: true
  # Who may reach the query servers. Default: any pod of this namespace.
  clients:
    - podSelector: {}
  # Who may read the metrics of both servers.
  monitors:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
