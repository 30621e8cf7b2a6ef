---
# make generate writes this from the chart.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sop-operator
  namespace: "sop-operator-system"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: sop-operator
      app.kubernetes.io/instance: "sop-operator"
      app.kubernetes.io/component: manager
---
# make generate writes this from the chart.
apiVersion: v1
kind: Service
metadata:
  name: sop-operator
  namespace: "sop-operator-system"
  labels:
    app.kubernetes.io/name: sop-operator
    app.kubernetes.io/instance: "sop-operator"
    app.kubernetes.io/component: manager
spec:
  selector:
    app.kubernetes.io/name: sop-operator
    app.kubernetes.io/instance: "sop-operator"
    app.kubernetes.io/component: manager
  ports:
  - {name: https, port: 443, targetPort: webhooks}
  - {name: metrics, port: 8080, targetPort: metrics}
---
# make generate writes this from the chart.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sop-operator
  namespace: "sop-operator-system"
  labels:
    app.kubernetes.io/name: sop-operator
    app.kubernetes.io/instance: "sop-operator"
    app.kubernetes.io/component: manager
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: sop-operator
      app.kubernetes.io/instance: "sop-operator"
      app.kubernetes.io/component: manager
  template:
    metadata:
      labels:
        app.kubernetes.io/component: manager
        app.kubernetes.io/instance: sop-operator
        app.kubernetes.io/name: sop-operator
      annotations:
        kubectl.kubernetes.io/default-container: manager
    spec:
      serviceAccountName: sop-operator
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        runAsUser: 65532
        runAsGroup: 65532
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: sop-operator
            app.kubernetes.io/instance: "sop-operator"
            app.kubernetes.io/component: manager
      containers:
      - name: manager
        image: "sop-operator:0.2.0"
        args:
        - manager
        - --name=sop-operator
        - --namespace=sop-operator-system
        - --url=https://sop-operator.sop-operator-system.svc
        - --image=$(IMAGE)
        - "--step-image=busybox:1.37"
        - "--pod-defaults={\"user\":65532}"
        - --webhook-bind-address=:9443
        - --metrics-bind-address=:8080
        - --health-probe-bind-address=:8081
        env:
        - {name: IMAGE, value: "sop-operator:0.2.0"}
        ports:
        - {name: webhooks, containerPort: 9443}
        - {name: metrics, containerPort: 8080}
        - {name: probes, containerPort: 8081}
        startupProbe: {httpGet: {path: /healthz, port: probes}, periodSeconds: 1, failureThreshold: 300}
        livenessProbe: {httpGet: {path: /healthz, port: probes}, periodSeconds: 20, timeoutSeconds: 5}
        readinessProbe: {httpGet: {path: /readyz, port: probes}, periodSeconds: 2, timeoutSeconds: 5}
        # It answers on until the API server has stopped calling this Pod.
        lifecycle: {preStop: {sleep: {seconds: 3}}}
        resources: {"requests":{"cpu":"100m","memory":"160Mi"}}
        securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
        terminationMessagePolicy: FallbackToLogsOnError
