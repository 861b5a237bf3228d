{{- if .Values.nodes.replicas }}
{{- $of := dict "root" . "part" "nodes" }}
{{- $unlistSeconds := 5 }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "belfry.metadata" $of | nindent 2 }}
spec:
  replicas: {{ .Values.nodes.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "belfry.selector" $of | nindent 6 }}
  template:
    metadata:
      {{- include "belfry.podMetadata" $of | nindent 6 }}
    spec:
      {{- include "belfry.pod" $of | nindent 6 }}
      terminationGracePeriodSeconds: {{ add $unlistSeconds (include "belfry.stopSeconds" .Values.nodes) }}
      containers:
        - name: belfry
          {{- include "belfry.container" $of | nindent 10 }}
          args:
            - serve
            - --listen=:8080
            - --base-path={{ .Values.basePath }}
            - --grace={{ .Values.nodes.grace }}
          env:
            # As a variable, it also serves the commands that are run with kubectl exec.
            - {name: BELFRY_CONFIG, value: /etc/belfry/belfry.yml}
            {{- range list "BELFRY_MYSQL" "BELFRY_REDIS" "BELFRY_SECRET_KEY" }}
            {{- include "belfry.secretVariable" (dict "root" $ "part" "nodes" "key" .) | nindent 12 }}
            {{- end }}
            {{- with .Values.nodes.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          # A node answers nothing until it has migrated the database.
          startupProbe:
            httpGet: {port: http, path: "{{ .Values.basePath }}/healthz"}
            periodSeconds: 2
            failureThreshold: 900
          livenessProbe:
            httpGet: {port: http, path: "{{ .Values.basePath }}/healthz"}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {port: http, path: "{{ .Values.basePath }}{{ .Values.nodes.readinessPath }}"}
            periodSeconds: 5
            timeoutSeconds: 3
          # An idle node stops at once, before proxies would have taken it off their lists.
          lifecycle:
            preStop:
              sleep: {seconds: {{ $unlistSeconds }}}
{{- end }}
