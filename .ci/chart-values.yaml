# Every value of the chart, for check-chart.
image: registry.example.com/belfry:v2
imagePullSecrets: [{name: registry}]
basePath: /jobs
nodes:
  secret: stores
  grace: 1m
  config:
    public-url: https://example.com/jobs
    outbound-ca: /etc/ca/ca.pem
  env:
    - name: BELFRY_OIDC_CLIENT_SECRET
      valueFrom: {secretKeyRef: {name: sso, key: secret}}
  volumes: [{name: ca, configMap: {name: ca}}]
  volumeMounts: [{name: ca, mountPath: /etc/ca}]
  podAnnotations: {example.com/team: platform}
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: [{key: dedicated, operator: Exists}]
workers:
  replicas: 2
  secret: worker-token
  image: registry.example.com/billing:v7
  envFrom: [{secretRef: {name: billing}}]
  config:
    label: [region=cn]
    commands:
      backup: {argv: [/usr/local/bin/backup], kill_grace: 1m30s}
      tidy: {argv: [/usr/local/bin/tidy]}
