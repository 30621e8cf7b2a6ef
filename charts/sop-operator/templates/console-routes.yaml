{{- $console := include "sop.console" . | fromJson }}
{{- if $console.enabled }}
{{- $name := include "sop.consoleName" . }}
{{- $labels := include "sop.labels" (list . "console") }}
{{- include "sop.checkConsole" . }}
{{- $host := include "sop.consoleHost" . }}
{{- if $console.ingress.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
  {{- with $console.ingress.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- with $console.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $console.ingress.tls.secretName }}
  tls:
  - {hosts: [{{ quote $host }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
  - host: {{ quote $host }}
    http:
      paths:
      - path: /
        pathType: Prefix
        backend: {service: {name: {{ $name }}, port: {name: http}}}
{{- end }}
{{- if $console.httpRoute.enabled }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  parentRefs: {{ toJson $console.httpRoute.parentRefs }}
  hostnames: [{{ quote $host }}]
  # The defaults are written out, or Argo CD would show them as drift.
  rules:
  - matches: [{path: {type: PathPrefix, value: /}}]
    backendRefs:
    - {group: "", kind: Service, name: {{ $name }}, port: {{ int $console.service.port }}, weight: 1}
{{- end }}
{{- end }}
