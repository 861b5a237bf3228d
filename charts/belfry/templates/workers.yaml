{{- if .Values.workers.replicas }}
{{- $of := dict "root" . "part" "workers" }}
{{- $ownNodes := "" }}
{{- if .Values.nodes.replicas }}
{{- $ownNodes = printf "http://%s-nodes:8080%s" (include "belfry.name" .) .Values.basePath }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "belfry.metadata" $of | nindent 2 }}
spec:
  replicas: {{ .Values.workers.replicas }}
  # A worker has no port to probe. One that is refused exits, and this keeps such a rollout from going on.
  minReadySeconds: 10
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels:
      {{- include "belfry.selector" $of | nindent 6 }}
  template:
    metadata:
      {{- include "belfry.podMetadata" $of | nindent 6 }}
    spec:
      {{- include "belfry.pod" $of | nindent 6 }}
      terminationGracePeriodSeconds: {{ include "belfry.stopSeconds" .Values.workers }}
      containers:
        - name: belfry
          {{- include "belfry.container" $of | nindent 10 }}
          args:
            - worker
            - --server={{ .Values.workers.server | default $ownNodes | required "workers.server must be the portal's address, since this release has no nodes" }}
            - --grace={{ .Values.workers.grace }}
          env:
            - {name: BELFRY_CONFIG, value: /etc/belfry/belfry.yml}
            {{- include "belfry.secretVariable" (dict "root" . "part" "workers" "key" "BELFRY_TOKEN") | nindent 12 }}
            {{- with .Values.workers.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
{{- end }}
