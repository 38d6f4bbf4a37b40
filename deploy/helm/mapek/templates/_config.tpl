{{/* The config's mode. It stops the rendering if the config cannot be read that far. */}}
{{- define "mapek.mode" -}}
{{- $config := fromYaml .Values.config -}}
{{- if $config.Error -}}
  {{- fail (print "config must be the text of a config file, as from --set-file config=mapek.yaml: " $config.Error) -}}
{{- end -}}
{{- $mode := $config.mode | default "observe" | toString | lower -}}
{{- if not (has $mode (list "observe" "approve" "act")) -}}
  {{- fail (printf "config: unknown mode %q: use observe, approve or act" $mode) -}}
{{- end -}}
{{- $mode -}}
{{- end -}}

{{/* Not empty if the loop may change the cluster. */}}
{{- define "mapek.acts" -}}
{{- if ne (include "mapek.mode" .) "observe" }}true{{ end -}}
{{- end -}}

{{/* Not empty if a connector of the config lists the action evict. */}}
{{- define "mapek.evicts" -}}
{{- range (fromYaml .Values.config).connectors -}}
  {{- if has "evict" (.actions | default list) }}true{{ end -}}
{{- end -}}
{{- end -}}

{{/* The files of the config's folder. As JSON, each text arrives byte for byte. */}}
{{- define "mapek.configFiles" -}}
{{- $files := .Values.configFiles | default dict -}}
{{- if hasKey $files "mapek.yaml" -}}
  {{- fail "configFiles: mapek.yaml is the config itself, so give it as the value config" -}}
{{- end -}}
{{- merge (dict "mapek.yaml" .Values.config) $files | toJson -}}
{{- end -}}

{{/* The files of the rules' folder, where only those named *.yaml or *.yml are read. */}}
{{- define "mapek.ruleFiles" -}}
{{- $files := dict -}}
{{- range $name, $text := .Values.rules | default (dict "rules" "version: 1\ninclude: [kubernetes]\n") -}}
  {{- $file := regexMatch "\\.ya?ml$" $name | ternary $name (print $name ".yaml") -}}
  {{- if hasKey $files $file -}}
    {{- fail (printf "rules: two entries would both be the file %s" $file) -}}
  {{- end -}}
  {{- $parsed := fromYaml $text -}}
  {{- if $parsed.Error -}}
    {{- fail (printf "rules.%s must be the text of a rule file, as from --set-file: %s" $name $parsed.Error) -}}
  {{- end -}}
  {{- $_ := set $files $file $text -}}
{{- end -}}
{{- toJson $files -}}
{{- end -}}
