apiVersion: apps/v1
kind: Deployment
metadata:
  name: signals-detector
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: detector }
  template:
    metadata:
      labels: { app.kubernetes.io/component: detector }
    spec:
      containers:
        - name: signals
          args: [--role, detector]
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 2Gi }
