apiVersion: apps/v1
kind: Deployment
metadata:
  name: signals-alerts
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: alerts }
  template:
    metadata:
      labels: { app.kubernetes.io/component: alerts }
    spec:
      containers:
        - name: signals
          args: [--role, alerts]
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
