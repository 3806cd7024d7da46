# The settings of every role, under Compose and on Kubernetes. Add your channels, owners and judge here.
publicUrl: ${SIGNALS_PUBLIC_URL}

kafka:
  brokers: ${KAFKA_BROKERS}
  # tls: true
  # sasl: { mechanism: scram-sha-512, username: signals, password: "${KAFKA_PASSWORD}" }

# A collector connects to neither database, so it is not given their passwords.
clickhouse:
  url: ${CLICKHOUSE_URL}
  username: signals
  password: ${CLICKHOUSE_PASSWORD:-}
postgres:
  url: ${POSTGRES_URL}
  password: ${POSTGRES_PASSWORD:-}

redaction:
  key: ${SIGNALS_REDACTION_KEY}

tokens:
  agents: { token: "${SIGNALS_INGEST_TOKEN}", scopes: [ingest] }
  prometheus: { token: "${SIGNALS_READ_TOKEN}", scopes: [read] }
  admin: { token: "${SIGNALS_TOKEN}", scopes: [ingest, read, write] }
