# The operator's image. None is published: build and push one with `make image`.
image:
  repository: sop-operator
  # Default: the chart's appVersion.
  tag: ""
  # Secrets in the release's namespace. Pods in other namespaces take theirs from pods.imagePullSecrets.
  pullSecrets: []

# The image of steps whose agent names none.
stepImage: busybox:1.37

# The namespaces to serve beside the release's own. Empty is all.
watchNamespaces: []

# The CRDs and the ClusterRoles that all installations share. Turn this off in each installation but one.
crds:
  install: true
  # Release 0.1.0 had the kinds in the category sop. With it, `kubectl get sop NAME` fails, and
  # `kubectl delete sop --all` also deletes the runs, the approvals and the SOPConfig. The category is now sop-operator.
  #   null:  keep the old category as well, if the cluster has it now. A new installation does not get it.
  #   false: remove it.
  #   true:  have it. To keep it with `helm template` or Argo CD, which cannot look at the cluster, set this.
  legacyCategory: null

# Settings for every Pod: those of this chart, and those of steps, workers and adapters.
# The field pods of an SOPConfig adds to them in its namespace. See docs/reference/pods.md.
pods:
  labels: {}
  annotations: {}
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""
  # Each namespace needs its own copy of these Secrets, and of those in env.
  imagePullSecrets: []
  # Such as {name: HTTPS_PROXY, value: ...}, or {name: HTTPS_PROXY, secretKeyRef: {name: ..., key: ...}}.
  env: []
  # PEM certificates to trust in addition to the public ones.
  caBundle: ""
  # The id of the user and the group, or none to let the cluster choose, as OpenShift demands.
  user: 65532

# Run the manager and the archive in their nodes' network, for an API server that cannot reach the addresses of Pods.
hostNetwork: false
# The manager's ports. With hostNetwork, they must be free on the node, and the archive takes those that are 10 higher.
ports:
  webhooks: 9443
  metrics: 8080
  probes: 8081

replicas: 2
# For each replica of the manager. See Memory in docs/reference/installation.md.
resources:
  requests: {cpu: 100m, memory: 160Mi}
# For the manager only.
podAnnotations: {}
# For the Pods of this chart only. Each replaces the value of the same name in pods.
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}

# Have cert-manager issue the webhooks' certificate, in place of the manager itself.
certManager:
  enabled: false

# A folder of SOPs to keep one namespace like. Give one of gitSync.repo, configMap.name and claimName.
sops:
  namespace: default
  # The folder within the repository or the claim.
  path: ""
  gitSync:
    repo: ""
    ref: HEAD
    period: 30s
    # An image of git-sync 4.
    image: ""
    # A Secret with git-sync's own variables, such as GITSYNC_USERNAME and GITSYNC_PASSWORD.
    envSecret: ""
    # A Secret with a private key under the key ssh, and the server's public keys under known_hosts.
    sshSecret: ""
  configMap:
    name: ""
    # For each, it has the keys <folder>.SOP.toml and <folder>.SOP.md.
    folders: []
  claimName: ""

# Send each audit record to this address as a CloudEvent, and prune no run before that.
audit:
  url: ""
  # A Secret with a bearer token under the key token.
  tokenSecret: ""

# Keep every run, and sign a statement about it. See docs/reference/archive.md.
archive:
  enabled: false
  # For how many days a run is kept. 0 is for ever.
  retentionDays: 0
  # The claim for the SQLite database. It stays when the release is uninstalled.
  storage:
    size: 10Gi
    # Default: the cluster's default class.
    storageClassName: ""
    # A claim of your own, in place of the one that the chart makes.
    existingClaim: ""
  # A Secret with the URL of a PostgreSQL database under the key url. With it, there is no claim.
  databaseSecret: ""
  # A Secret with your own signing key under the key key.pem. Without it, the archive makes a key.
  keySecret: ""
  # The CRD that all archives share. Turn this off in each installation with an archive but one.
  installCRD: true
  resources:
    requests: {cpu: 50m, memory: 128Mi}

# Serve the console to people who sign in with OIDC, and link every notice to it. See docs/reference/installation.md.
console:
  enabled: false
  # Where people reach it, such as https://sop.example.com. Register <url>/callback as the client's redirect URI.
  url: ""
  #   token: pass each user's token to the API server, which must trust the issuer.
  #   vouch: speak for the users, in the namespaces that opt in.
  mode: token
  # The namespaces that the chart opts in, in the mode vouch. A namespace's admin can also do that.
  vouchNamespaces: []
  oidc:
    issuer: ""
    clientID: ""
    # A Secret with the client's secret. A public client has none.
    clientSecret:
      name: ""
      key: client-secret
    scopes: [openid, email, profile]
    usernameClaim: email
    groupsClaim: groups
    # A ConfigMap with the PEM certificate of the issuer's CA, if that is private.
    ca:
      name: ""
      key: ca.crt
  # How long a sign-in lasts, and how recent it must be for a vote.
  sessionLifetime: 8h
  voteSignInAge: 15m
  replicas: 2
  resources:
    requests: {cpu: 50m, memory: 128Mi}
  # The Service speaks plain HTTP. Something in front of it must provide TLS.
  service:
    type: ClusterIP
    port: 80
    annotations: {}
  # The Ingress and the HTTPRoute take their host from url.
  ingress:
    enabled: false
    className: ""
    annotations: {}
    tls:
      # A Secret with the host's certificate. Leave it empty if the controller or its load balancer has one.
      secretName: ""
  httpRoute:
    enabled: false
    # The Gateways, such as {name: public, namespace: gateways, sectionName: https}.
    parentRefs: []

# These need the Prometheus Operator, and the dashboard needs Grafana's sidecar.
monitoring:
  serviceMonitor: false
  alerts: false
  dashboard: false
  labels: {}

# Lets in only what the manager, the sink, the archive and the console serve. Lets the manager, the console, and an
# archive on SQLite out only to DNS and egressPorts, which are for the API server, git and a proxy. The console may also
# reach the port of its issuer.
networkPolicy:
  enabled: false
  # The peers that may read metrics. Empty is all.
  metricsFrom: []
  # The peers that may reach the console, such as your ingress controller. Empty is all.
  consoleFrom: []
  egressPorts: [443, 6443]
