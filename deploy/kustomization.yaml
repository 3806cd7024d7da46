# The four roles, for a Kafka, a ClickHouse and a PostgreSQL that you already run:
# deploy/make-secrets.sh deploy/.env, edit the addresses and the image below, then kubectl apply -k deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: signals
resources:
  - kubernetes/namespace.yaml
  - kubernetes/collector.yaml
  - kubernetes/detector.yaml
  - kubernetes/alerts.yaml
  - kubernetes/api.yaml
patches:
  - path: kubernetes/every-role.yaml
    target: { kind: Deployment }
images:
  - { name: llm-signals, newName: llm-signals, newTag: 0.1.0 }
configMapGenerator:
  - name: signals-settings
    files: [signals.yaml]
  - name: signals-addresses
    literals:
      - KAFKA_BROKERS=kafka:9092
      - CLICKHOUSE_URL=http://clickhouse:8123
      - POSTGRES_URL=postgres://signals@postgres:5432/signals
      - SIGNALS_PUBLIC_URL=https://signals.example.com
secretGenerator:
  - name: signals-secrets
    envs: [.env]
