{{- $console := include "sop.console" . | fromJson }}
{{- if $console.enabled }}
{{- include "sop.checkConsole" . }}
{{- $name := include "sop.consoleName" . }}
{{- $labels := include "sop.labels" (list . "console") }}
{{- $oidc := $console.oidc }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ int $console.replicas }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      {{- include "sop.podMetadata" (list . (fromYaml $labels) dict) | nindent 6 }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "sop.pod" . | nindent 6 }}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {{- $labels | nindent 12 }}
      containers:
      - name: console
        image: {{ include "sop.image" . | quote }}
        args:
        - console
        - --url={{ $console.url }}
        - --listen=:8080
        - --namespace={{ .Release.Namespace }}
        {{- with include "sop.namespaces" . | fromJsonArray }}
        - --namespaces={{ join "," . }}
        {{- end }}
        - --mode={{ $console.mode }}
        - {{ include "sop.flag" (list "issuer" $oidc.issuer) }}
        - {{ include "sop.flag" (list "client-id" $oidc.clientID) }}
        {{- if $oidc.clientSecret.name }}
        - --client-secret-file=/client/secret
        {{- end }}
        {{- if $oidc.ca.name }}
        - --issuer-ca-file=/issuer/ca.crt
        {{- end }}
        - {{ include "sop.flag" (list "scopes" (join "," $oidc.scopes)) }}
        - {{ include "sop.flag" (list "username-claim" $oidc.usernameClaim) }}
        - {{ include "sop.flag" (list "groups-claim" $oidc.groupsClaim) }}
        - --session-lifetime={{ $console.sessionLifetime }}
        - --vote-sign-in-age={{ $console.voteSignInAge }}
        {{- with print (include "sop.podEnv" .) (include "sop.caEnv" .) | trim }}
        env: {{- nindent 8 . }}
        {{- end }}
        ports:
        - {name: http, containerPort: 8080}
        {{- include "sop.probes" . | replace "port: probes" "port: http" | nindent 8 }}
        # It answers on until the Service has stopped sending people to this Pod.
        lifecycle: {preStop: {sleep: {seconds: 3}}}
        resources: {{ toJson $console.resources }}
        {{- include "sop.restricted" . | nindent 8 }}
      {{- if or $oidc.clientSecret.name $oidc.ca.name }}
        volumeMounts:
        {{- if $oidc.clientSecret.name }}
        - {name: client, mountPath: /client, readOnly: true}
        {{- end }}
        {{- if $oidc.ca.name }}
        - {name: issuer, mountPath: /issuer, readOnly: true}
        {{- end }}
      volumes:
      {{- if $oidc.clientSecret.name }}
      - name: client
        secret:
          secretName: {{ quote $oidc.clientSecret.name }}
          items: [{key: {{ quote $oidc.clientSecret.key }}, path: secret}]
      {{- end }}
      {{- if $oidc.ca.name }}
      - name: issuer
        configMap:
          name: {{ quote $oidc.ca.name }}
          items: [{key: {{ quote $oidc.ca.key }}, path: ca.crt}]
      {{- end }}
      {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
  {{- with $console.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ $console.service.type }}
  selector: {{- $labels | nindent 4 }}
  ports:
  - {name: http, port: {{ int $console.service.port }}, targetPort: http}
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
{{- end }}
