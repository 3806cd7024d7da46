# Merged into each role's Deployment.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-role
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  template:
    metadata:
      labels: { app.kubernetes.io/name: signals }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      volumes:
        - name: settings
          configMap: { name: signals-settings }
      containers:
        - name: signals
          image: llm-signals
          command: [signals, serve, --host, 0.0.0.0, --config, /etc/signals/signals.yaml]
          envFrom:
            - configMapRef: { name: signals-addresses }
            - secretRef: { name: signals-secrets }
          volumeMounts:
            - { name: settings, mountPath: /etc/signals, readOnly: true }
          ports:
            - { name: http, containerPort: 4318 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 10
          lifecycle:
            # Traffic keeps coming until the Service has dropped the pod.
            preStop:
              sleep: { seconds: 5 }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
