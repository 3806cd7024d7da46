# It collects too, so that `signals import` and every other command share one address.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: signals-api
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: api }
  template:
    metadata:
      labels: { app.kubernetes.io/component: api }
    spec:
      containers:
        - name: signals
          args: [--role, api, collector, --no-grpc]
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 2Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: signals-api
spec:
  selector: { app.kubernetes.io/component: api }
  ports:
    - { name: http, port: 4318 }
