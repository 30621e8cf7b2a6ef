{{- if .Values.networkPolicy.enabled }}
{{- $archive := include "sop.archive" . | fromJson }}
{{- $components := list "manager" }}
{{- if .Values.audit.url }}{{ $components = append $components "audit" }}{{ end }}
{{- if $archive.enabled }}{{ $components = append $components "archive" }}{{ end }}
{{- range $components }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "sop.name" $ }}-{{ . }}
  namespace: {{ quote $.Release.Namespace }}
spec:
  podSelector:
    matchLabels: {{- include "sop.labels" (list $ .) | nindent 6 }}
  ingress:
  - ports: [{port: metrics}]
    {{- with $.Values.networkPolicy.metricsFrom }}
    from: {{ toJson . }}
    {{- end }}
  {{- if ne . "audit" }}
  # No selector can name the API server.
  - ports: [{port: webhooks}]
  {{- end }}
  {{- /* The chart does not know the port of the audit receiver, or that of a database. */}}
  {{- if or (eq . "manager") (and (eq . "archive") (not $archive.databaseSecret)) }}
  egress:
  - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}{{ range $.Values.networkPolicy.egressPorts }}, {port: {{ . }}}{{ end }}]
  policyTypes: [Ingress, Egress]
  {{- else }}
  policyTypes: [Ingress]
  {{- end }}
{{- end }}
{{- if (include "sop.console" . | fromJson).enabled }}
{{- include "sop.checkConsole" . }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "sop.consoleName" . }}
  namespace: {{ quote .Release.Namespace }}
spec:
  podSelector:
    matchLabels: {{- include "sop.labels" (list . "console") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
  - ports: [{port: http}]
    {{- with .Values.networkPolicy.consoleFrom }}
    from: {{ toJson . }}
    {{- end }}
  egress:
  - ports:
    - {port: 53, protocol: UDP}
    - {port: 53, protocol: TCP}
    {{- range append (toStrings .Values.networkPolicy.egressPorts) (include "sop.issuerPort" .) | uniq }}
    - {port: {{ . }}}
    {{- end }}
{{- end }}
{{- end }}
