{{- /*
Before a loop that acts is taken away, or loses its rights, this hook stops it and gives the nodes back.

It runs before Helm changes anything, so it has the config and the rights of the revision that is on its way out. If
that one only observes, it ends at once. It does not mount the data volume, which may be tied to a node that is down.

A revision that observes has no hook for its uninstall, so that works even with an image that cannot be pulled. The
exception is one that replaces an acting loop, which is still there if the upgrade fails. Helm does not render again
for a rollback, and takes the hooks of the revision that it goes back to. So each that observes has one for that.
*/ -}}
{{- $name := include "mapek.name" . -}}
{{- $installed := lookup "v1" "ConfigMap" .Release.Namespace (print $name "-config") -}}
{{- $events := "pre-rollback" -}}
{{- if include "mapek.acts" . -}}
  {{- $events = "pre-delete" -}}
{{- else if ne (dig "metadata" "labels" "mapek/mode" "observe" $installed) "observe" -}}
  {{- $events = "pre-upgrade,pre-rollback,pre-delete" -}}
{{- end -}}

{{- define "mapek.hookMetadata" -}}
name: {{ include "mapek.name" .root }}-hand-back
namespace: {{ quote .root.Release.Namespace }}
labels: {{- include "mapek.labels" .root | nindent 2 }}
annotations:
  helm.sh/hook: {{ .events }}
  helm.sh/hook-weight: {{ quote .weight }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
  helm.sh/hook-output-log-policy: hook-failed
{{- end -}}

# The account has this right only while the hook runs. It names both layouts, since an upgrade may change the layout.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "mapek.hookMetadata" (dict "root" . "events" $events "weight" 0) | nindent 2 }}
rules:
  - apiGroups: [apps]
    resources: [statefulsets]
    resourceNames: [{{ $name }}]
    verbs: [delete]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [{{ $name }}-executor]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "mapek.hookMetadata" (dict "root" . "events" $events "weight" 1) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-hand-back}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: batch/v1
kind: Job
metadata: {{- include "mapek.hookMetadata" (dict "root" . "events" $events "weight" 2) | nindent 2 }}
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 86400 # a Job that failed stays for a day, for its log
  template:
    metadata:
      labels:
        app.kubernetes.io/name: mapek-hand-back # so that neither the Service nor the hook takes it for the loop
        app.kubernetes.io/instance: {{ quote .Release.Name }}
      annotations: {{ merge (dict "mapek/do-not-disturb" "true") (.Values.podAnnotations | default dict) | toJson }}
    spec:
      restartPolicy: Never
      {{- include "mapek.podBasics" . | nindent 6 }}
      {{- include "mapek.podAccess" . | nindent 6 }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{ toJson . }}
      {{- end }}
      # Only a preference, since the hook must also run when every protected node is down.
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions:
                  - {key: mapek/protected, operator: In, values: ["true"]}
      containers:
        - {{ include "mapek.containerBasics" . | indent 10 | trim }}
          args:
            - hand-back
            - --config=/etc/mapek/config/mapek.yaml
            - --namespace={{ .Release.Namespace }}
            - --stop=statefulset/{{ $name }}
            - --stop=deployment/{{ $name }}-executor
            - >-
              --pods=app.kubernetes.io/name=mapek,app.kubernetes.io/instance={{ .Release.Name }},
              app.kubernetes.io/component notin (monitor, analyzer, planner)
          envFrom:
            - secretRef: {name: {{ quote .Values.secrets.power }}, optional: true}
          {{- with .Values.env }}
          env: {{ toJson . }}
          {{- end }}
          resources:
            requests: {cpu: 10m, memory: 32Mi} # so that it finds room while most nodes sleep
            limits: {{ dig "limits" dict (.Values.resources | default dict) | toJson }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/mapek/config, readOnly: true}
            {{- if .Values.secrets.files }}
            - {name: secrets, mountPath: /etc/mapek/secrets, readOnly: true}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ $name }}-config, optional: true}}
        {{- with .Values.secrets.files }}
        - {name: secrets, secret: {secretName: {{ quote . }}, defaultMode: 0440, optional: true}}
        {{- end }}
