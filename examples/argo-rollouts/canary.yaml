# A rollout that goes on only if `signals canary` passes. Any other exit code fails the analysis, and Argo rolls back.
# Put in your images, the server's address, and a secret that holds a token with the read scope.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: signals-canary
spec:
  args:
    - name: release
    - name: service
  metrics:
    - name: signals
      provider:
        job:
          spec:
            backoffLimit: 0
            template:
              spec:
                restartPolicy: Never
                containers:
                  - name: canary
                    # Built from deploy/Dockerfile, whose entry point is the signals command.
                    image: llm-signals
                    args: [canary, "{{args.release}}", --service, "{{args.service}}", --wait, 2h]
                    env:
                      - name: SIGNALS_URL
                        value: https://signals.example.com
                      - name: SIGNALS_TOKEN
                        valueFrom:
                          secretKeyRef: { name: signals-reader, key: token }
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
  labels: &labels
    app: shop
    version: 2.3.1
spec:
  replicas: 10
  selector:
    matchLabels: { app: shop }
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: agent
          image: shop:2.3.1
          env:
            - name: RELEASE
              valueFrom:
                fieldRef: { fieldPath: "metadata.labels['version']" }
            - name: OTEL_RESOURCE_ATTRIBUTES
              value: service.name=shop,service.version=$(RELEASE),deployment.environment.name=production
  strategy:
    canary:
      steps:
        - setWeight: 10
        - analysis:
            templates:
              - templateName: signals-canary
            args:
              - name: service
                value: shop
              - name: release
                valueFrom:
                  fieldRef: { fieldPath: "metadata.labels['version']" }
        - setWeight: 100
