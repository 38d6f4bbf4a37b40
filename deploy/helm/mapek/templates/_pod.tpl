{{/* What the spec of every pod has, the hook's too. */}}
{{- define "mapek.podBasics" -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- with .Values.tolerations }}
tolerations: {{ toJson . }}
{{- end }}
{{- with .Values.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end -}}

{{/* What the spec adds for a pod that reaches the cluster and the BMCs. */}}
{{- define "mapek.podAccess" -}}
serviceAccountName: {{ include "mapek.name" . }}
automountServiceAccountToken: true
{{- if .Values.hostNetwork }}
hostNetwork: true
dnsPolicy: ClusterFirstWithHostNet
{{- end }}
{{- end -}}

{{/* What every container has. */}}
{{- define "mapek.containerBasics" -}}
name: mapek
image: {{ include "mapek.image" . | quote }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end -}}

{{/* The template of a pod that runs the loop. It takes `root`, and a `component` unless the pod has all four. */}}
{{- define "mapek.loopPod" -}}
{{- $values := .root.Values -}}
{{- $name := include "mapek.name" .root -}}
{{- $hasExecutor := or (not .component) (eq .component "executor") -}}
{{- $secretFiles := and $hasExecutor $values.secrets.files -}}
{{- $scheme := empty $values.secrets.tls | ternary "HTTP" "HTTPS" -}}
{{- /* The checksum restarts the pod when the config changes. */ -}}
{{- $checksum := include "mapek.configFiles" .root | sha256sum -}}
{{- $annotations := dict "mapek/do-not-disturb" "true" "checksum/config" $checksum -}}
metadata:
  labels:
    {{- include "mapek.selector" .root | nindent 4 }}
    {{- with .component }}
    app.kubernetes.io/component: {{ . }}
    {{- end }}
  annotations: {{ merge $annotations ($values.podAnnotations | default dict) | toJson }}
spec:
  {{- include "mapek.podBasics" .root | nindent 2 }}
  {{- if $hasExecutor }}
  {{- include "mapek.podAccess" .root | nindent 2 }}
  {{- else }}
  automountServiceAccountToken: false
  {{- end }}
  # The loop never switches off a node with the label mapek/protected, so it cannot put itself to sleep.
  nodeSelector: {{ merge (dict "mapek/protected" "true") ($values.nodeSelector | default dict) | toJson }}
  {{- if .component }}
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels:
          {{- include "mapek.selector" .root | nindent 10 }}
          app.kubernetes.io/component: {{ .component }}
  {{- end }}
  containers:
    - {{ include "mapek.containerBasics" .root | indent 6 | trim }}
      args:
        - run
        - --config=/etc/mapek/config/mapek.yaml
        - --rules=/etc/mapek/rules
        - --data=/var/lib/mapek
        - --listen=:8470
        {{- if .component }}
        - --only={{ .component }}
        - {{ join "," $values.components.natsURLs | print "--nats=" | quote }}
        {{- end }}
        {{- if $values.secrets.tls }}
        - --tls-cert=/etc/mapek/tls/tls.crt
        - --tls-key=/etc/mapek/tls/tls.key
        {{- end }}
      envFrom:
        - secretRef: {name: {{ quote $values.secrets.tokens }}, optional: true}
        {{- if $hasExecutor }}
        - secretRef: {name: {{ quote $values.secrets.power }}, optional: true}
        {{- end }}
      {{- if or .component $values.env }}
      env:
        {{- if .component }}
        - name: MAPEK_TOKEN
          valueFrom:
            secretKeyRef: {name: {{ quote $values.secrets.tokens }}, key: MAPEK_TOKEN}
        - {name: MAPEK_NATS_CREDS, value: /etc/mapek/nats/nats.creds}
        - {name: MAPEK_NATS_CA, value: /etc/mapek/nats/ca.pem}
        {{- end }}
        {{- range $values.env }}
        - {{ toJson . }}
        {{- end }}
      {{- end }}
      resources: {{ $values.resources | default dict | toJson }}
      ports:
        - {name: http, containerPort: 8470}
      readinessProbe:
        httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
        timeoutSeconds: 5
      livenessProbe:
        httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
        timeoutSeconds: 5
        failureThreshold: 6
      volumeMounts:
        - {name: config, mountPath: /etc/mapek/config, readOnly: true}
        - {name: rules, mountPath: /etc/mapek/rules, readOnly: true}
        - {name: data, mountPath: /var/lib/mapek}
        {{- if .component }}
        - {name: nats, mountPath: /etc/mapek/nats, readOnly: true}
        {{- end }}
        {{- if $secretFiles }}
        - {name: secrets, mountPath: /etc/mapek/secrets, readOnly: true}
        {{- end }}
        {{- if $values.secrets.tls }}
        - {name: tls, mountPath: /etc/mapek/tls, readOnly: true}
        {{- end }}
  volumes:
    - {name: config, configMap: {name: {{ $name }}-config}}
    - {name: rules, configMap: {name: {{ $name }}-rules}}
    {{- if .component }}
    - {name: data, emptyDir: {}}
    - {name: nats, secret: {secretName: {{ quote $values.secrets.nats }}, defaultMode: 0440}}
    {{- end }}
    {{- with $secretFiles }}
    - {name: secrets, secret: {secretName: {{ quote . }}, defaultMode: 0440}}
    {{- end }}
    {{- with $values.secrets.tls }}
    - {name: tls, secret: {secretName: {{ quote . }}, defaultMode: 0440}}
    {{- end }}
{{- end -}}
