# Required: an image that was built from Belfry's Dockerfile, with its tag or digest.
image: ""
imagePullSecrets: []

# The path under which the portal is served, such as /jobs.
basePath: ""

nodes:
  # With 0, the release has only workers.
  replicas: 3
  # The name of a Secret that has the keys BELFRY_MYSQL, BELFRY_REDIS and BELFRY_SECRET_KEY.
  secret: ""
  # How long running work may finish when a pod stops.
  grace: 25s
  # With /healthz, the portal stays reachable while a store is down.
  readinessPath: /readyz
  # Belfry's configuration file, which is kept in a ConfigMap. Give secrets in env, by reference.
  config:
    log-format: json
  image: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}
  env: []
  envFrom: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

workers:
  replicas: 0
  # The name of a Secret that has the key BELFRY_TOKEN.
  secret: ""
  # The portal's address. By default it is that of this release's nodes.
  server: ""
  grace: 25s
  config:
    log-format: json
  # An image that has the programs which the workers' commands run.
  image: ""
  resources:
    requests: {cpu: 100m, memory: 128Mi}
  env: []
  envFrom: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
