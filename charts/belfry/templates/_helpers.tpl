{{/* Most of these take a dict of the root context, and a part that is "nodes" or "workers". */}}

{{- define "belfry.name" -}}
{{- $name := ternary .Release.Name (printf "%s-belfry" .Release.Name) (contains "belfry" .Release.Name) -}}
{{- $name | trunc 55 | trimSuffix "-" -}}
{{- end }}

{{- define "belfry.selector" -}}
app.kubernetes.io/name: belfry
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .part }}
{{- end }}

{{- define "belfry.metadata" -}}
name: {{ include "belfry.name" .root }}-{{ .part }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "belfry.selector" . | nindent 2 }}
{{- end }}

{{/* Templates have no parser of durations, so one is added to the start of Unix time. */}}
{{- define "belfry.seconds" -}}
{{- toDate "2006-01-02Z07:00" "1970-01-01Z" | mustDateModify (toString .) | unixEpoch -}}
{{- end }}

{{/* The seconds that Belfry may take to stop: its grace, the longest kill_grace of a command, and 15 to hand over. */}}
{{- define "belfry.stopSeconds" -}}
{{- $kill := 2 -}}
{{- range .config.commands -}}
{{- $kill = max $kill (include "belfry.seconds" (.kill_grace | default "0s")) -}}
{{- end -}}
{{- add (include "belfry.seconds" .grace) $kill 15 -}}
{{- end }}

{{- define "belfry.secretVariable" -}}
- name: {{ .key }}
  valueFrom:
    secretKeyRef:
      name: {{ required (printf "%s.secret must name a Secret that has the key %s" .part .key) (get .root.Values .part).secret | quote }}
      key: {{ .key }}
{{- end }}

{{- define "belfry.podMetadata" -}}
{{- $values := get .root.Values .part -}}
labels:
  {{- include "belfry.selector" . | nindent 2 }}
annotations:
  # Belfry reads its file once, so a change must replace the pods.
  checksum/config: {{ toYaml $values.config | sha256sum | quote }}
  {{- with $values.podAnnotations }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "belfry.pod" -}}
{{- $values := get .root.Values .part -}}
automountServiceAccountToken: false
# A Service called belfry would add variables that look like Belfry's settings.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson .root.Values.imagePullSecrets }}
nodeSelector: {{ toJson $values.nodeSelector }}
tolerations: {{ toJson $values.tolerations }}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels:
        {{- include "belfry.selector" . | nindent 8 }}
volumes:
  - name: config
    configMap:
      name: {{ include "belfry.name" .root }}-{{ .part }}
  - name: tmp
    emptyDir: {}
  {{- with $values.volumes }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "belfry.container" -}}
{{- $values := get .root.Values .part -}}
image: {{ $values.image | default .root.Values.image | required "image must name an image of Belfry, such as registry.example.com/belfry:v2" | quote }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
resources: {{ toJson $values.resources }}
envFrom: {{ toJson $values.envFrom }}
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts:
  - {name: config, mountPath: /etc/belfry, readOnly: true}
  - {name: tmp, mountPath: /tmp}
  {{- with $values.volumeMounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
