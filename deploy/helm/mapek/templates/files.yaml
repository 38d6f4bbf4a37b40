apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "mapek.name" . }}-config
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "mapek.labels" . | nindent 4 }}
    mapek/mode: {{ include "mapek.mode" . }} # tells the next upgrade whether the loop acts
data: {{ include "mapek.configFiles" . }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "mapek.name" . }}-rules
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "mapek.labels" . | nindent 4 }}
data: {{ include "mapek.ruleFiles" . }}
