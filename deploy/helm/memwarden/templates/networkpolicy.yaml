{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "memwarden.name" . }}
  labels: {{- include "memwarden.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "memwarden.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  {{- /* A rule with no peers would let everybody in, so it is left out. */}}
  {{- if or $policy.proxyFrom $policy.adminFrom }}
  ingress:
    {{- with $policy.proxyFrom }}
    - from: {{ toJson . }}
      ports: [{port: proxy}]
    {{- end }}
    {{- with $policy.adminFrom }}
    - from: {{ toJson . }}
      ports: [{port: admin}]
    {{- end }}
  {{- end }}
  {{- with $policy.egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
