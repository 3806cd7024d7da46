# The whole cluster on one machine: deploy/make-secrets.sh && docker compose up --build --wait
name: signals

x-collector-environment: &collector-environment
  KAFKA_BROKERS: kafka:9092
  CLICKHOUSE_URL: http://clickhouse:8123
  POSTGRES_URL: postgres://signals@postgres:5432/signals
  SIGNALS_PUBLIC_URL: ${SIGNALS_PUBLIC_URL:-http://localhost:4319}
  SIGNALS_REDACTION_KEY: ${SIGNALS_REDACTION_KEY:?run deploy/make-secrets.sh}
  SIGNALS_INGEST_TOKEN: ${SIGNALS_INGEST_TOKEN:?run deploy/make-secrets.sh}
  SIGNALS_READ_TOKEN: ${SIGNALS_READ_TOKEN:?run deploy/make-secrets.sh}
  SIGNALS_TOKEN: ${SIGNALS_TOKEN:?run deploy/make-secrets.sh}

x-role: &role
  build: { context: ., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  stop_grace_period: 45s
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["./deploy/signals.yaml:/etc/signals/signals.yaml:ro"]
  # Secrets that you add to deploy/signals.yaml, such as a Slack address, go in .env too.
  env_file: [{ path: .env, required: false }]
  environment:
    <<: *collector-environment
    CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?run deploy/make-secrets.sh}
    POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-secrets.sh}
  depends_on:
    kafka: { condition: service_healthy }
    clickhouse: { condition: service_healthy }
    postgres: { condition: service_healthy }

x-patience: &patience
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 60s

services:
  collector:
    <<: *role
    command: serve --host 0.0.0.0 --config /etc/signals/signals.yaml --role collector
    environment:
      <<: *collector-environment
      CLICKHOUSE_PASSWORD: ""
      POSTGRES_PASSWORD: ""
    ports: ["127.0.0.1:4317:4317", "127.0.0.1:4318:4318"]
    depends_on:
      kafka: { condition: service_healthy }

  detector:
    <<: *role
    command: serve --host 0.0.0.0 --config /etc/signals/signals.yaml --role detector
    deploy: { replicas: 2 }

  alerts:
    <<: *role
    command: serve --host 0.0.0.0 --config /etc/signals/signals.yaml --role alerts

  # It collects too, so that `signals import` and every other command share one address.
  api:
    <<: *role
    command: serve --host 0.0.0.0 --config /etc/signals/signals.yaml --role api,collector --no-grpc
    ports: ["127.0.0.1:4319:4318"]

  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *patience
      test: /opt/kafka/bin/kafka-cluster.sh cluster-id --bootstrap-server kafka:9092

  clickhouse:
    image: clickhouse/clickhouse-server:26.7.3.19
    restart: unless-stopped
    environment:
      CLICKHOUSE_USER: signals
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?run deploy/make-secrets.sh}
    ulimits:
      nofile: { soft: 262144, hard: 262144 }
    volumes:
      - clickhouse:/var/lib/clickhouse
      - ./deploy/clickhouse.xml:/etc/clickhouse-server/config.d/signals.xml:ro
    healthcheck:
      <<: *patience
      # By its name, because during its first start it listens only on loopback.
      test: wget --quiet --output-document=- http://clickhouse:8123/ping

  postgres:
    image: postgres:17.6-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: signals
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-secrets.sh}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *patience
      test: pg_isready --host=postgres --username=signals

volumes:
  kafka:
  clickhouse:
  postgres:
