apiVersion: v1
kind: Service
metadata:
  name: {{ include "mapek.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "mapek.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "mapek.selector" . | nindent 4 }}
    {{- if eq .Values.layout "components" }}
    app.kubernetes.io/component: monitor # only a monitor answers 429 when it is behind, so events go there
    {{- end }}
  ports:
    - {name: http, port: 8470, targetPort: http}
