{{/* The name of the release's objects. It leaves room for a suffix, and for that of a pod. */}}
{{- define "mapek.name" -}}
{{- $name := contains "mapek" .Release.Name | ternary .Release.Name (print .Release.Name "-mapek") -}}
{{- $name | trunc 42 | trimAll "-." | replace "." "-" -}}
{{- end -}}

{{/* The labels that pick the loop's pods. */}}
{{- define "mapek.selector" -}}
app.kubernetes.io/name: mapek
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "mapek.labels" -}}
{{ include "mapek.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "mapek.image" -}}
{{- $missing := "set image.repository to where you pushed the image of deploy/Dockerfile, since none is published" -}}
{{ required $missing .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion | replace "+" "_" }}
{{- end -}}
