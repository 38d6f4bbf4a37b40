{{- if eq .Values.layout "sidecar" -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "mapek.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "mapek.labels" . | nindent 4 }}
spec:
  replicas: 1 # a second would be a loop of its own: only the layout components has standbys
  serviceName: {{ include "mapek.name" . }}
  podManagementPolicy: Parallel # or a pod that cannot start would hold up the change that mends it
  selector:
    matchLabels: {{- include "mapek.selector" . | nindent 6 }}
  template: {{- include "mapek.loopPod" (dict "root" . "component" "") | nindent 4 }}
  # Helm does not own a claim that is made from this, so the log outlives the release.
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.volume.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.volume.size }}}
{{- end }}
