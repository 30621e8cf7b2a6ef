{{- if .Values.audit.url }}
{{- $name := print (include "sop.name" .) "-audit" }}
{{- $labels := include "sop.labels" (list . "audit") }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
---
# The admission policies let it patch nothing but its mark.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
rules:
- {apiGroups: [sop-operator.io], resources: [sopruns], verbs: [list, watch, patch]}
{{- include "sop.bindings" (list . $name $name) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      {{- include "sop.podMetadata" (list . (fromYaml $labels) dict) | nindent 6 }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "sop.pod" . | nindent 6 }}
      containers:
      - name: audit
        image: {{ include "sop.image" . | quote }}
        args:
        - audit-sink
        - {{ print "--url=" .Values.audit.url | quote }}
        - --metrics-bind-address=:8080
        {{- with include "sop.namespaces" . | fromJsonArray }}
        - --watch-namespaces={{ join "," . }}
        {{- end }}
        {{- if .Values.audit.tokenSecret }}
        - --token-file=/token/token
        {{- end }}
        {{- with print (include "sop.podEnv" .) (include "sop.caEnv" .) | trim }}
        env: {{- nindent 8 . }}
        {{- end }}
        ports:
        - {name: metrics, containerPort: 8080}
        - {name: probes, containerPort: 8081}
        {{- include "sop.probes" . | nindent 8 }}
        resources: {requests: {cpu: 10m, memory: 112Mi}}
        {{- include "sop.restricted" . | nindent 8 }}
      {{- with .Values.audit.tokenSecret }}
        volumeMounts: [{name: token, mountPath: /token, readOnly: true}]
      volumes: [{name: token, secret: {secretName: {{ quote . }}}}]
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
  ports: [{name: metrics, port: 8080, targetPort: metrics}]
{{- end }}
