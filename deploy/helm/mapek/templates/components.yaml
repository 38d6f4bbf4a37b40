{{- if eq .Values.layout "components" }}
{{- if not .Values.components.natsURLs }}
  {{- fail "the layout components keeps its log on your NATS cluster: list the servers in components.natsURLs" }}
{{- end }}
{{- if join "," .Values.components.natsURLs | contains "@" }}
  {{- fail "components.natsURLs must hold no credentials: they belong in the Secret that secrets.nats names" }}
{{- end }}
{{- range $component := list "monitor" "analyzer" "planner" "executor" }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "mapek.name" $ }}-{{ $component }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "mapek.labels" $ | nindent 4 }}
spec:
  replicas: {{ $.Values.components.replicas }}
  strategy: {type: Recreate} # a component and its standby must be of one version
  selector:
    matchLabels:
      {{- include "mapek.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $component }}
  template: {{- include "mapek.loopPod" (dict "root" $ "component" $component) | nindent 4 }}
{{- end }}
{{- end }}
