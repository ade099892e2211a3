apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "memwarden.name" . }}
  labels: {{- include "memwarden.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "memwarden.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "memwarden.labels" . | nindent 8 }}
      annotations:
        checksum/settings: {{ include "memwarden.settings" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      automountServiceAccountToken: false
      # A Service named memwarden would add MEMWARDEN_* variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "memwarden.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gateway
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve]
          envFrom:
            - secretRef: {name: {{ .Values.existingSecret | quote }}}
          env:
            - {name: MEMWARDEN_CONFIG, value: /etc/memwarden/settings/settings.yaml}
            {{- /* Named one by one, so that a pod without them does not start with a key or an index of its own. */}}
            {{- range list "MEMWARDEN_MASTER_KEY" "MEMWARDEN_ADMIN_TOKEN" "MEMWARDEN_REDIS" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: {name: {{ $.Values.existingSecret | quote }}, key: {{ . }}}
            {{- end }}
          ports:
            - {name: proxy, containerPort: 8080}
            - {name: admin, containerPort: 9090}
          startupProbe:
            httpGet:
              path: /livez
              {{- include "memwarden.adminPort" . | nindent 14 }}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet:
              path: /livez
              {{- include "memwarden.adminPort" . | nindent 14 }}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /readyz
              {{- include "memwarden.adminPort" . | nindent 14 }}
            periodSeconds: 5
            timeoutSeconds: 4
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/memwarden}
            - {name: tmp, mountPath: /tmp}
            - {name: settings, mountPath: /etc/memwarden/settings, readOnly: true}
            {{- if .Values.policies }}
            - {name: policies, mountPath: /etc/memwarden/policies, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: settings
          configMap: {name: {{ include "memwarden.name" . }}-settings}
        {{- if .Values.policies }}
        - name: policies
          configMap: {name: {{ include "memwarden.name" . }}-policies}
        {{- end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
