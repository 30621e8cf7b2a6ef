{{- $console := include "sop.console" . | fromJson }}
{{- if $console.enabled }}
{{- $name := include "sop.consoleName" . }}
{{- $reader := print $name "-reader" }}
{{- range include "sop.withOwnNames" (list . (include "sop.objects" (list . "console/rbac.yaml"))) | fromJsonArray }}
{{- if eq $console.mode (dig "labels" "sop-operator.io/console-mode" $console.mode .metadata) }}
{{- if and $.Values.watchNamespaces (eq .kind "ClusterRoleBinding") (eq .metadata.name $reader) }}
{{- include "sop.bindings" (list $ $name $reader) }}
{{- else }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
{{- end }}

{{- /* The console knows that a namespace has opted in by the name of this binding. */}}
{{- range $console.vouchNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ quote . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
- {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
{{- end }}
