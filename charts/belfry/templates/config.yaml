{{- $secretKeys := list "mysql" "redis" "secret-key" "token" "oidc-client-secret" "xxl-job-token" "xxl-job-app-token" }}
{{- $chartKeys := list "listen" "base-path" "grace" "server" }}
{{- range $part := list "nodes" "workers" }}
{{- $values := get $.Values $part }}
{{- range $key := keys $values.config }}
{{- if has (replace "_" "-" $key) $secretKeys }}
{{- fail (printf "%s.config.%s would put a secret in a ConfigMap: give its variable from a Secret" $part $key) }}
{{- else if has (replace "_" "-" $key) $chartKeys }}
{{- fail (printf "%s.config.%s is set by the chart: see values.yaml" $part $key) }}
{{- end }}
{{- end }}
{{- if $values.replicas }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "belfry.metadata" (dict "root" $ "part" $part) | nindent 2 }}
data:
  belfry.yml: |
    {{- toYaml $values.config | nindent 4 }}
{{- end }}
{{- end }}
