{{- range $part := list "nodes" "workers" }}
{{- if (get $.Values $part).replicas }}
{{- $of := dict "root" $ "part" $part }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "belfry.metadata" $of | nindent 2 }}
spec:
  maxUnavailable: 1
  # While a store is down no node is ready, which must not hold up the drain of a machine.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "belfry.selector" $of | nindent 6 }}
{{- end }}
{{- end }}
