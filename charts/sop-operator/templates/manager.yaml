{{- $name := include "sop.name" . }}
{{- $labels := include "sop.labels" (list . "manager") }}
{{- $sops := .Values.sops }}
{{- $console := include "sop.console" . | fromJson }}
{{- $pods := include "sop.podSettings" . | fromJson }}
{{- $ports := include "sop.ports" . | fromJson }}
{{- $prepares := and $sops.gitSync.repo (or $sops.gitSync.sshSecret $pods.caBundle) }}
{{- $sources := compact (list $sops.gitSync.repo $sops.configMap.name $sops.claimName) }}
{{- if gt (len $sources) 1 }}{{ fail "give only one of sops.gitSync.repo, sops.configMap.name and sops.claimName" }}{{ end }}
{{- if and $sources .Values.watchNamespaces (not (has $sops.namespace (include "sop.namespaces" . | fromJsonArray))) }}{{ fail "sops.namespace must be among watchNamespaces" }}{{ end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  {{- if .Values.hostNetwork }}
  # A new Pod cannot start on a node while the old one has the ports.
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
  {{- end }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      {{- $annotations := merge (dict "kubectl.kubernetes.io/default-container" "manager") .Values.podAnnotations }}
      {{- include "sop.podMetadata" (list . (fromYaml $labels) $annotations) | nindent 6 }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "sop.pod" . | nindent 6 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {{- $labels | nindent 12 }}
      {{- if $prepares }}
      # It writes a passwd entry for ssh, and the file of CAs for git.
      initContainers:
      - name: prepare
        image: {{ include "sop.image" . | quote }}
        args: [prepare, /prepared]
        env:
        - {name: HOME, value: /tmp}
        {{- include "sop.caEnv" . | nindent 8 }}
        resources: {requests: {cpu: 10m, memory: 32Mi}}
        {{- include "sop.restricted" . | nindent 8 }}
        volumeMounts: [{name: prepared, mountPath: /prepared}]
      {{- end }}
      containers:
      - name: manager
        image: {{ include "sop.image" . | quote }}
        args:
        - manager
        - --name={{ $name }}
        - --namespace={{ .Release.Namespace }}
        - --url=https://{{ $name }}.{{ .Release.Namespace }}.svc
        - --image=$(IMAGE)
        - {{ print "--step-image=" .Values.stepImage | quote }}
        - {{ print "--pod-defaults=" (toJson $pods) | replace "$" "$$" | toJson }}
        - --webhook-bind-address=:{{ $ports.webhooks }}
        - --metrics-bind-address=:{{ $ports.metrics }}
        - --health-probe-bind-address=:{{ $ports.probes }}
        {{- with .Values.watchNamespaces }}
        - --watch-namespaces={{ join "," . }}
        {{- end }}
        {{- if .Values.certManager.enabled }}
        - --webhook-cert-dir=/certificate
        {{- end }}
        {{- if .Values.audit.url }}
        - --await-audit
        {{- end }}
        {{- if $console.enabled }}
        - {{ include "sop.flag" (list "console-url" $console.url) }}
        {{- end }}
        {{- if $sources }}
        - {{ printf "--sops-dir=%s" (printf "/sops/%s/%s" (empty $sops.gitSync.repo | ternary "" "current") $sops.path | clean) | quote }}
        - --sops-namespace={{ $sops.namespace }}
        {{- end }}
        env:
        - {name: IMAGE, value: {{ include "sop.image" . | quote }}}
        ports:
        - {name: webhooks, containerPort: {{ $ports.webhooks }}}
        - {name: metrics, containerPort: {{ $ports.metrics }}}
        - {name: probes, containerPort: {{ $ports.probes }}}
        {{- include "sop.probes" . | nindent 8 }}
        # It answers on until the API server has stopped calling this Pod.
        lifecycle: {preStop: {sleep: {seconds: 3}}}
        resources: {{ toJson .Values.resources }}
        {{- include "sop.restricted" . | nindent 8 }}
        {{- if or $sources .Values.certManager.enabled }}
        volumeMounts:
        {{- if .Values.certManager.enabled }}
        - {name: certificate, mountPath: /certificate, readOnly: true}
        {{- end }}
        {{- if $sources }}
        - {name: sops, mountPath: /sops, readOnly: true}
        {{- end }}
      {{- with $sops.gitSync }}
      {{- if .repo }}
      - name: git-sync
        image: {{ required "sops.gitSync.image must name an image of git-sync 4" .image | quote }}
        args: {{ list (print "--repo=" .repo) (print "--ref=" .ref) (print "--period=" .period) "--root=/sops" "--link=current" "--max-failures=-1" | toJson }}
        {{- if or $pods.env $pods.caBundle }}
        env:
        {{- if $pods.caBundle }}
        - {name: GIT_SSL_CAINFO, value: /prepared/ca.crt}
        - {name: SSL_CERT_FILE, value: /prepared/ca.crt}
        {{- end }}
        {{- include "sop.podEnv" $ | nindent 8 }}
        {{- end }}
        {{- with .envSecret }}
        envFrom: [{secretRef: {name: {{ quote . }}}}]
        {{- end }}
        resources: {requests: {cpu: 10m, memory: 32Mi}}
        {{- include "sop.restricted" . | nindent 8 }}
        volumeMounts:
        - {name: sops, mountPath: /sops}
        - {name: tmp, mountPath: /tmp}
        {{- if $prepares }}
        - {name: prepared, mountPath: /prepared, readOnly: true}
        {{- end }}
        {{- if .sshSecret }}
        - {name: prepared, mountPath: /etc/passwd, subPath: passwd, readOnly: true}
        - {name: ssh, mountPath: /etc/git-secret, readOnly: true}
        {{- end }}
      {{- end }}
      {{- end }}
      volumes:
      {{- if .Values.certManager.enabled }}
      - {name: certificate, secret: {secretName: {{ $name }}-tls}}
      {{- end }}
      {{- if $sops.gitSync.repo }}
      - {name: sops, emptyDir: {}}
      - {name: tmp, emptyDir: {}}
      {{- if $prepares }}
      - {name: prepared, emptyDir: {}}
      {{- end }}
      {{- with $sops.gitSync.sshSecret }}
      # The mode is 0440. A missing Secret must not take the webhooks down.
      - {name: ssh, secret: {secretName: {{ quote . }}, defaultMode: 288, optional: true}}
      {{- end }}
      {{- else if $sops.claimName }}
      - {name: sops, persistentVolumeClaim: {claimName: {{ quote $sops.claimName }}, readOnly: true}}
      {{- else if $sops.configMap.name }}
      - name: sops
        configMap:
          name: {{ quote $sops.configMap.name }}
          # An SOP.md may be absent, and a missing ConfigMap must not take the webhooks down.
          optional: true
          items:
          {{- range $sops.configMap.folders | default nil | required "sops.configMap.folders must list the SOPs in the ConfigMap" }}
          - {key: "{{ . }}.SOP.toml", path: "{{ . }}/SOP.toml"}
          - {key: "{{ . }}.SOP.md", path: "{{ . }}/SOP.md"}
          {{- end }}
      {{- end }}
      {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports:
  - {name: https, port: 443, targetPort: webhooks}
  - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $labels | nindent 6 }}
