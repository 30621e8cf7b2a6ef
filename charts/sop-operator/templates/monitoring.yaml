{{- $name := include "sop.name" . }}
{{- $metadata := dict "name" $name "namespace" .Release.Namespace "labels" .Values.monitoring.labels }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{ toJson $metadata }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: sop-operator, app.kubernetes.io/instance: {{ quote .Release.Name }}}
  endpoints: [{port: metrics}]
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{ toJson $metadata }}
spec:
  {{- if .Values.watchNamespaces }}
  namespaceSelector: {matchNames: {{ include "sop.namespaces" . }}}
  {{- else }}
  namespaceSelector: {any: true}
  {{- end }}
  selector:
    matchLabels: {sop-operator.io/component: adapter}
  podMetricsEndpoints: [{port: metrics}]
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ toJson $metadata }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- if (include "sop.archive" . | fromJson).enabled }}
{{- $archiveName := include "sop.archiveName" . }}
{{- $rules := include "sop.withOwnNames" (list . (.Files.Get "monitoring/archive-alerts.yaml")) }}
{{- $claimLabel := "persistentvolumeclaim=%q" }}
{{- $rules = $rules | replace (printf $claimLabel $archiveName) (printf $claimLabel (include "sop.archiveClaim" .)) }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ merge (dict "name" $archiveName) $metadata | toJson }}
spec: {{- $rules | nindent 2 }}
{{- end }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  namespace: {{ quote .Release.Namespace }}
  labels: {grafana_dashboard: "1"}
data:
  sop-operator.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
