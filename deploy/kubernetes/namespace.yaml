apiVersion: v1
kind: Namespace
metadata:
  name: signals
  labels:
    pod-security.kubernetes.io/enforce: restricted
