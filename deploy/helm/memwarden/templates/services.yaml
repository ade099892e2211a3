apiVersion: v1
kind: Service
metadata:
  name: {{ include "memwarden.name" . }}
  labels: {{- include "memwarden.labels" . | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "memwarden.selector" . | nindent 4 }}
  ports:
    - {name: proxy, port: {{ .Values.service.port }}, targetPort: proxy}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "memwarden.name" . }}-admin
  labels: {{- include "memwarden.labels" . | nindent 4 }}
spec:
  # A pod whose index has halted is not ready, and that is when an operator needs it.
  publishNotReadyAddresses: true
  selector: {{- include "memwarden.selector" . | nindent 4 }}
  ports:
    - {name: admin, port: 9090, targetPort: admin}
