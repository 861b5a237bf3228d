{{- if .Values.nodes.replicas }}
{{- $of := dict "root" . "part" "nodes" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "belfry.metadata" $of | nindent 2 }}
spec:
  selector:
    {{- include "belfry.selector" $of | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
{{- end }}
