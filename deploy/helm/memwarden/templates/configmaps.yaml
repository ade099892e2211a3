apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "memwarden.name" . }}-settings
  labels: {{- include "memwarden.labels" . | nindent 4 }}
data:
  settings.yaml: | {{- include "memwarden.settings" . | nindent 4 }}
{{- if .Values.policies }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "memwarden.name" . }}-policies
  labels: {{- include "memwarden.labels" . | nindent 4 }}
data:
  {{- range $tenant, $policy := .Values.policies }}
  {{ $tenant }}.yaml: | {{- merge (dict "tenant" $tenant) $policy | toYaml | nindent 4 }}
  {{- end }}
{{- end }}
