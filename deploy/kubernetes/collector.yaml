apiVersion: apps/v1
kind: Deployment
metadata:
  name: signals-collector
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: collector }
  template:
    metadata:
      labels: { app.kubernetes.io/component: collector }
    spec:
      containers:
        - name: signals
          args: [--role, collector]
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 2Gi }
          ports:
            - { name: grpc, containerPort: 4317 }
          env:
            - { name: CLICKHOUSE_PASSWORD, value: "" }
            - { name: POSTGRES_PASSWORD, value: "" }
---
apiVersion: v1
kind: Service
metadata:
  name: signals-collector
spec:
  selector: { app.kubernetes.io/component: collector }
  ports:
    - { name: http, port: 4318 }
    - { name: grpc, port: 4317, appProtocol: kubernetes.io/h2c }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: signals-collector
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: collector }
