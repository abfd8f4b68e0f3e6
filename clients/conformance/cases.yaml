# What every client must do, on the graph in graph.ttl and shop.sql. README.md explains the fields.

# ---- Every call ----

- name: table with typed cells
  call: table
  request: {examples: [[Sencha, "4.5"], [Assam, "3"]], where: ["B < 5"]}
  response:
    count: "3"
    columns: [{title: name}, {title: price, type: VALUE_TYPE_NUMBER}]
    rows:
      - cells: [{text: Assam}, {number: 3}]
      - cells: [{text: Rooibos}, {number: 0}]
      - cells: [{text: Sencha}, {number: 4.5}]

- name: ask
  call: ask
  request: {words: how many teas are there}
  response: {rows: [{cells: [{number: 5}]}], unused: []}

- name: words with a row and a cell that is not known
  call: table
  request: {words: show the name and price of teas with a price above 10, examples: [[Oolong, "?"]]}
  response: {rows: [{cells: [{text: Gyokuro}, {number: 28}]}, {cells: [{text: Oolong}, {number: 12.5}]}]}

- name: a header alone
  call: table
  request: {header: [tea, price]}
  count: {rows: 5, columns: 2}

- name: a whole report with an empty cell
  call: table
  request: {whole: true, examples: [[Gyokuro, "2021-03-04"], [Oolong, ""]]}
  count: {rows: 2}

- name: SQL
  call: run
  request: {sql: SELECT name FROM tea ORDER BY price DESC LIMIT 1}
  response: {rows: [{cells: [{text: Gyokuro}]}]}

- name: table with answered questions and an ignored label
  call: table
  request:
    examples: [[Polska, Warszawa], [Ísland, Reykjavík]]
    confirmed: [[Ελλάδα, Αθήνα]]
    counterExamples: [[日本, 東京]]
    ignoreLabels: ["urn:x:dish"]
  count: {rows: 3}

- name: table that streams past 4 MiB
  call: table
  request: {examples: [["urn:x:fan0", "urn:x:band"], ["urn:x:fan1", "urn:x:band"]]}
  count: {rows: 1500}
  bytesOver: 4194304

- name: one page of a table
  call: table
  request: {examples: [["urn:x:fan0", "urn:x:band"], ["urn:x:fan1", "urn:x:band"]], pageSize: 2}
  response: {count: "1500", nextPageToken: {matches: .}}
  count: {rows: 2}

- name: run
  call: run
  request:
    pageSize: 4
    query: &capitals
      columns: 2
      nodes: [{variable: A}, {variable: B}]
      conditions:
        - required: true
          core: true
          edges: [{subject: 0, label: {id: "urn:x:capital", name: capital, kind: LABEL_KIND_EDGE}, object: 1}]
  response: {count: "6", confidence: 1}
  count: {rows: 4}

- name: schema
  call: schema
  response:
    types: [{name: ""}, {name: tea}]

- name: query with a stated condition
  call: query
  request: {examples: [[Sencha, "4.5"]], where: ["B > 10"]}
  count: {answers: 2}

- name: query with non-ASCII names
  call: query
  request: {examples: [[Ísland, Reykjavík], [Ελλάδα, Αθήνα]], k: 1}
  response:
    exact: true
    answers: [{entities: [{id: "urn:x:poland", name: Polska}, {id: "urn:x:warsaw", name: Warszawa}]}]
    examples:
      - {role: EXAMPLE_ROLE_USED, cells: [{text: Ísland, by: READ_BY_NAME}, {entity: {name: Reykjavík}}]}
      - {role: EXAMPLE_ROLE_USED, cells: [{text: Ελλάδα}, {entity: {id: "urn:x:athens"}}]}

- name: query with the default k
  call: query
  request: {examples: [["urn:x:fan0", "urn:x:band"]]}
  count: {answers: 10}

- name: query with counter-examples and attributes
  call: query
  request:
    examples: [[Polska, Warszawa]]
    counterExamples: [[Ísland, Reykjavík], [Ελλάδα, Αθήνα], [مصر, القاهرة], [Brasil, Brasília]]
    attributes: ["*"]
  response:
    answers: [{entities: [{name: 日本, attributes: [{value: JP}]}, {name: 東京}]}]

- name: query with the paper's ranking and parameters
  call: query
  request:
    examples: [[日本, 東京]]
    ranking: RANKING_PAPER
    ignoreLabels: ["urn:x:dish"]
    pathLength: 1
    querySize: 3
    rerankDepth: 20
  count: {answers: 5}

- name: query that streams a small result
  call: query
  request: {examples: [[日本, 東京]], k: 1000}
  count: {answers: 5}

- name: query that streams a result past 4 MiB
  call: query
  request: {examples: [["urn:x:fan0", "urn:x:band"]], k: 2000}
  count: {answers: 1499}
  bytesOver: 4194304

- name: query whose one message is past 4 MiB
  call: query
  request: {examples: [["urn:x:fan0", "urn:x:band"]], k: 150, attributes: ["*"]}
  count: {answers: 150}
  bytesOver: 4194304

- name: fill
  call: fill
  request:
    examples: [[Polska, Warszawa], [Ísland, Reykjavík]]
    rows: [[日本, ""], ["", القاهرة]]
    ignoreLabels: ["urn:x:continent"]
  response:
    rows:
      - cells: [{text: 日本, filled: false}, {text: 東京, filled: true}]
      - cells: [{text: مصر, filled: true}, {text: القاهرة, filled: false}]

- name: search for words
  call: search
  request: {text: Guadalquivir Andalucía, k: 1}
  response:
    answers: [{edges: [{label: {id: "urn:x:region"}}], matches: [{}, {}]}]

- name: search for how entities are related
  call: search
  request: {entities: [Polska, Ελλάδα], k: 1}
  response:
    answers: [{edges: [{label: {id: "urn:x:continent"}}, {label: {id: "urn:x:continent"}}]}]

- name: lookup beyond the basic plane
  call: lookup
  request: {text: 𩸽 🐟, k: 1}
  response:
    entities: [{id: "urn:x:hokke", name: 𩸽 🐟}]

- name: lookup that finds nothing
  call: lookup
  request: {text: zzzzzzzz, k: 5}
  response: {entities: []}

- name: show
  call: show
  request: {entity: Ελλάδα, label: "urn:x:capital"}
  response:
    entity: {id: "urn:x:greece", attributes: [{value: GR}]}
    edges: [{subject: {name: Ελλάδα}, label: {id: "urn:x:capital"}, object: {name: Αθήνα}}]
    nextPageToken: ""

- name: show one page of many
  call: show
  request: {entity: "urn:x:band", pageSize: 3}
  response:
    labels: [{edges: "1500", incoming: true}]
  count: {edges: 3}

- name: info
  call: info
  response: &info {shards: 1, edges: "1512", labels: 5}

- name: export
  call: export
  request:
    format: EXPORT_FORMAT_SPARQL
    query: *capitals
  response:
    text: {matches: '\?\w+ <urn:x:capital> \?\w+'}

# ---- The server's errors ----

- name: ambiguous name
  call: show
  request: {entity: Córdoba}
  error:
    reason: AMBIGUOUS_NAME
    text: Córdoba
    message: {matches: Córdoba}
    candidates:
      - {id: "urn:x:cordoba_ar", name: Córdoba, description: City on the Suquía}
      - {id: "urn:x:cordoba_es", name: Córdoba, description: City on the Guadalquivir}

- name: unknown name
  call: query
  request: {examples: [[Ísland, Reykjavíkk]]}
  error: &misspelt {reason: UNKNOWN_NAME, text: Reykjavíkk, suggestions: [Reykjavík]}

- name: unknown name in a stream
  call: query
  request: {examples: [[Ísland, Reykjavíkk]], k: 1000}
  error: *misspelt

- name: an unknown attribute in a table's condition
  call: table
  request: {examples: [[Sencha, "4.5"]], where: ["A.prise < 5"]}
  error: {reason: INVALID_REQUEST, message: {matches: price}}

- name: SQL that is no SELECT
  call: run
  request: {sql: DELETE FROM tea}
  error: {reason: INVALID_REQUEST}

- name: a saved query that is no query
  call: run
  request: {saved: "{}"}
  error: {reason: INVALID_REQUEST}

- name: unknown word
  call: search
  request: {text: Guadalquivirr}
  error: {reason: UNKNOWN_WORD}

- name: entities that are not connected
  call: query
  request: {examples: [[日本, Pampas]]}
  error: {reason: NOT_CONNECTED}

- name: k past its limit
  call: query
  request: {examples: [[日本, 東京]], k: 100001}
  error: {reason: INVALID_REQUEST, message: {matches: "100,000"}}

- name: no examples
  call: query
  request: {examples: []}
  error: {reason: INVALID_REQUEST}

- name: a required condition that does not exist
  call: query
  request: {examples: [[日本, 東京]], require: [nonsense]}
  error: {reason: INVALID_REQUEST, message: {matches: nonsense}}

- name: an excluded condition under the paper's ranking
  call: query
  request: {examples: [[日本, 東京]], exclude: [nonsense], ranking: RANKING_PAPER}
  error: {reason: INVALID_REQUEST}

- name: a page token that the server never gave
  call: show
  request: {entity: "urn:x:band", pageToken: nonsense}
  error: {reason: INVALID_REQUEST}

# ---- Mistakes that only the languages without a compiler let through ----

- name: one row in place of the examples
  languages: [typescript]
  call: query
  request: {examples: [日本, 東京]}
  error: {reason: INVALID_REQUEST, message: {matches: array of rows}}

- name: a cell that is no value
  languages: [typescript]
  call: table
  request: {examples: [[Sencha, null]]}
  error: {reason: INVALID_REQUEST, message: {matches: numbers or dates}}

- name: a misspelt field
  languages: [typescript]
  call: query
  request: {examples: [[日本, 東京]], ignore_labels: []}
  error: {reason: INVALID_REQUEST, message: {matches: ignoreLabels}}

- name: a string in place of a list
  languages: [typescript]
  call: search
  request: {entities: Polska}
  error: {reason: INVALID_REQUEST, message: {matches: array of strings}}

- name: a fraction for k
  languages: [python, typescript]
  call: lookup
  request: {text: Polska, k: 2.5}
  error: {reason: INVALID_REQUEST}

# ---- Deadlines and outages ----

- name: a deadline that has expired
  call: info
  timeoutMs: 0
  error: {reason: DEADLINE_EXCEEDED}

- name: the client's deadline expires during a call
  server: frozen
  connect: {timeoutMs: 100}
  call: info
  error: {reason: DEADLINE_EXCEEDED}

- name: a call's deadline expires during a stream
  server: frozen
  call: query
  request: {examples: [[日本, 東京]], k: 1000}
  timeoutMs: 100
  error: {reason: DEADLINE_EXCEEDED}

- name: a call's deadline replaces the client's
  connect: {timeoutMs: 1}
  call: info
  timeoutMs: 60000
  response: *info

- name: a cancelled stream
  languages: [go, typescript, java]  # Python cancels with asyncio, which its own tests cover.
  server: frozen
  call: query
  request: {examples: [[日本, 東京]], k: 1000}
  cancelAfterMs: 100
  error: {reason: CANCELLED}

- name: cancelled between retries
  languages: [go, typescript, java]
  connect: {address: "127.0.0.1:$dead_port", retryMs: 60000}
  call: info
  cancelAfterMs: 100
  error: {reason: CANCELLED}

- name: no server
  connect: {address: "127.0.0.1:$dead_port", retryMs: 100}
  call: info
  error: {reason: UNAVAILABLE, message: {matches: Cannot reach 127.0.0.1}}

- name: a server restart
  server: restarted
  connect: {retryMs: 170000, timeoutMs: 170000}
  call: lookup
  request: {text: 東京, k: 1}
  response:
    entities: [{id: "urn:x:tokyo"}]

# ---- TLS and tokens ----

- name: TLS to a numeric address
  connect: {address: "127.0.0.1:$port"}
  call: info
  response: *info

- name: a token file with a comment and two tokens, as Notepad saves it
  connect: {token: null, tokenFile: $token_file}
  call: info
  response: *info

- name: a client certificate
  connect: {address: $mutual_server, token: null, clientCert: $cert, clientKey: $key}
  call: info
  response: *info

- name: settings from the environment, with no proxy for this host
  environment: {GQBE_CA_CERT: $ca, GQBE_TOKEN: $token, https_proxy: "http://127.0.0.1:$dead_port", no_proxy: ""}
  connect: {caCert: null, token: null}
  call: info
  response: *info

- name: a wrong token
  connect: {token: wrong}
  call: info
  error: {reason: UNAUTHENTICATED}

- name: no token for a stream
  connect: {token: null}
  call: query
  request: {examples: [[日本, 東京]], k: 1000}
  error: {reason: UNAUTHENTICATED}

- name: a server that another authority certified
  connect: {caCert: $other_ca, retryMs: 0}
  call: info
  error: {reason: UNAVAILABLE, message: {matches: is trusted by it}}

- name: no TLS to a server that needs it
  connect: {caCert: null, retryMs: 0}
  call: info
  error: {reason: UNAVAILABLE, message: {matches: does not need TLS}}

# ---- Settings that are refused before anything is sent ----

- name: a token in clear text beyond loopback
  connect: {address: "0.0.0.0:$dead_port", caCert: null}
  call: connect
  error: {reason: INVALID_REQUEST, message: {matches: clear text}}

- name: certificates with TLS turned off
  connect: {tls: false}
  call: connect
  error: {reason: INVALID_REQUEST, message: {matches: TLS is turned off}}

- name: a client certificate without its key
  connect: {clientCert: $cert}
  call: connect
  error: {reason: INVALID_REQUEST, message: {matches: together}}

- name: an authority that is not PEM
  connect: {caCert: $token_file}
  call: connect
  error: {reason: INVALID_REQUEST, message: {matches: PEM}}

- name: a token in place of its file's name
  connect: {token: null, tokenFile: $token}
  call: connect
  error: {reason: INVALID_REQUEST, message: {matches: Cannot read}}

- name: an empty token file
  connect: {token: null, tokenFile: $empty_file}
  call: connect
  error: {reason: INVALID_REQUEST, message: {matches: empty}}

- name: a token file with spaces inside a line
  connect: {token: null, tokenFile: $spaced_file}
  call: connect
  error: {reason: INVALID_REQUEST, message: {matches: Line 3 of the token file}}

- name: a token of two lines
  connect: {token: "$token\nmore"}
  call: connect
  error: {reason: INVALID_REQUEST, message: {matches: one line}}

- name: a URL for an address
  connect: {address: "https://localhost:$port"}
  call: connect
  error: {reason: INVALID_REQUEST, message: {matches: "HOST:PORT"}}
