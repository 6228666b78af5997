# Required: image.repository, store.existingSecret, kafka.bootstrapServers and tokens.existingSecret.
# The chart makes no Secret. Those named here must be in the release's namespace.

image:
  # Where you pushed the image from deploy/Dockerfile. None is published.
  repository: ""
  # Empty: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
fullnameOverride: ""

store:
  # Holds a postgresql:// URL.
  existingSecret: ""
  key: uri

kafka:
  # host:port,host:port
  bootstrapServers: ""
  topicPrefix: awm
  # Of the topics that awmd creates. No role can use more replicas than this.
  partitions: 6
  # How long work in hand may finish at a stop. The pods' grace period follows it.
  drainSeconds: 10
  tls:
    # Implied by either Secret, and unless it is false, by PLAIN or OAUTHBEARER.
    # enabled: true
    # Empty: the system's authorities.
    caSecret: ""
    caKey: ca.crt
    # A client certificate, if the brokers ask for one.
    clientSecret: ""
    certKey: tls.crt
    keyKey: tls.key
  sasl:
    # PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER.
    mechanism: ""
    # For OAUTHBEARER, these are the client's id and secret.
    username: ""
    existingSecret: ""
    passwordKey: password
    oauthTokenUrl: ""

model:
  # Empty: no model is ever called.
  name: ""
  # Empty: OpenAI.
  baseUrl: ""
  existingSecret: ""
  key: api-key

tokens:
  # Holds two different tokens, each of 16 characters or more.
  existingSecret: ""
  # May do everything. Use `awmd token create` for agents.
  adminKey: admin-token
  # May only read /metrics.
  metricsKey: metrics-token

# Any other setting, for every role. These win over what the chart sets. For example:
#   AWMD_MODEL_DAILY_TOKENS: 5000000
#   AWMD_REDACT_PATTERNS: ["ACCT-[0-9]{8}"]
settings: {}
# These three go to every pod, the migration's included.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

api:
  replicas: 2
  resources:
    requests: {cpu: 250m, memory: 384Mi}
    limits: {memory: 1Gi}
  disruptionBudget: &disruptionBudget
    enabled: true
    maxUnavailable: 1
  nodeSelector: {}
  tolerations: []
  affinity: {}

judge:
  replicas: 2
  resources:
    requests: {cpu: 250m, memory: 384Mi}
    limits: {memory: 1536Mi}
  disruptionBudget: *disruptionBudget
  # Needs `keda` below. `replicas` becomes the fewest.
  autoscaling: &autoscaling
    enabled: false
    maxReplicas: 6
    lagPerReplica: 500
  nodeSelector: {}
  tolerations: []
  affinity: {}

inducer:
  replicas: 2
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    # Keep this at twice AWMD_INDUCER_CACHE_MB (768) or more.
    limits: {memory: 2Gi}
  disruptionBudget: *disruptionBudget
  autoscaling: *autoscaling
  nodeSelector: {}
  tolerations: []
  affinity: {}

prober:
  enabled: false
  replicas: 1
  image:
    # Where you pushed the Dockerfile's `prober` target.
    repository: ""
    # Empty: as image.tag.
    tag: ""
  # Saved Playwright login states. For example, {namespace: default, site: shop, secret: shop-login, key: state.json}
  logins: []
  # Chromium's sandbox needs user namespaces, which RuntimeDefault denies. Give this pod a profile that allows
  # them, such as {type: Localhost, localhostProfile: chromium.json}, or else set needsSandbox to false.
  seccompProfile: {}
  needsSandbox: true
  resources:
    requests: {cpu: 100m, memory: 512Mi}
    limits: {memory: 2Gi}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# A Job checks the image and the store before each install and upgrade. Once the old inducers have stopped, an
# init container of the new ones runs `awmd migrate`, and those of the other roles wait for it.
migration:
  # Off: run it yourself. The roles never migrate.
  enabled: true
  # Of the Job.
  activeDeadlineSeconds: 600
  # Of the Job and the init containers.
  resources:
    requests: {cpu: 100m, memory: 192Mi}
    limits: {memory: 512Mi}
  nodeSelector: {}
  tolerations: []
  affinity: {}

serviceAccount:
  create: true
  # With `create: false`, an account of your own, which the migration then uses too.
  name: ""
  annotations: {}

podAnnotations: {}
podLabels: {}
priorityClassName: ""
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

service:
  type: ClusterIP
  port: 8420
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  # Bodies of runs may be 64 MiB. Many controllers need an annotation to allow that.
  annotations: {}

networkPolicy:
  enabled: false
  # Peers that may reach the API: agents and the ingress controller. Empty: this namespace.
  apiFrom: []
  # Peers that may reach every role: Prometheus.
  metricsFrom: []
  # Rules for the store, Kafka, the model and probed sites. DNS is added. Empty: egress is not restricted.
  egress: []

monitoring:
  # What your Prometheus selects monitors and rules by, such as {release: kube-prometheus-stack}.
  labels: {}
  serviceMonitor:
    enabled: false
    interval: 15s
  prometheusRule:
    enabled: false
    # Where your copy of docs/runbooks.md is shown.
    runbookUrl: docs/runbooks.md
    # Names of alerts to leave out.
    disabled: []
  # ConfigMaps for Grafana's sidecar. One release's are enough for all.
  dashboards:
    enabled: false
    # Empty: the release's namespace.
    namespace: ""
    labels: {grafana_dashboard: "1"}
    annotations: {}

# KEDA reads the lag from Prometheus, so it needs no Kafka credentials.
keda:
  prometheusUrl: ""
  # For a Prometheus that wants credentials: your TriggerAuthentication, and its modes, such as "bearer".
  authenticationRef: ""
  authModes: ""
