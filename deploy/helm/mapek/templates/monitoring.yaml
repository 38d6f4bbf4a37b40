{{- $labels := merge (include "mapek.labels" . | fromYaml) (.Values.monitoring.labels | default dict) }}
{{- if .Values.monitoring.podMonitor }}
---
# It picks pods, since the Service of the components leads only to the monitors.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "mapek.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  jobLabel: app.kubernetes.io/name # the alerts expect a job named mapek
  selector:
    matchLabels: {{- include "mapek.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      {{- if .Values.secrets.tls }}
      scheme: https
      tlsConfig: {insecureSkipVerify: true} # no certificate names a pod's address, and no token is sent
      {{- end }}
{{- end }}
{{- with .Values.monitoring.alerts }}
{{- $alerts := fromYaml . }}
{{- if not $alerts.groups }}
  {{- fail "monitoring.alerts must be the text of a file of alerts with `groups`, as from --set-file" }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "mapek.name" $ }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{ toJson $labels }}
spec: {{- toYaml $alerts | nindent 2 }}
{{- end }}
