{{/* Short enough for the longest suffix. */}}
{{- define "memwarden.name" -}}
{{- ternary .Release.Name (printf "%s-memwarden" .Release.Name) (contains "memwarden" .Release.Name) | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{- define "memwarden.selector" -}}
app.kubernetes.io/name: memwarden
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "memwarden.labels" -}}
{{ include "memwarden.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "memwarden.settings" -}}
{{- $settings := deepCopy .Values.settings -}}
{{- if .Values.policies -}}
{{- if $settings.policy }}{{ fail "set either policies or settings.policy, not both" }}{{ end -}}
{{- $_ := set $settings "policy" "../policies" -}}
{{- end -}}
{{- toYaml $settings -}}
{{- end -}}

{{- define "memwarden.adminPort" -}}
port: admin
scheme: {{ if .Values.settings.admin_tls }}HTTPS{{ else }}HTTP{{ end }}
{{- end -}}
