{{/* The plugin knows the admission policies by the beginning of this name. */}}
{{- define "sop.name" -}}
{{ hasPrefix "sop-operator" .Release.Name | ternary .Release.Name (print "sop-operator-" .Release.Name) | trunc 50 | trimSuffix "-" }}
{{- end }}

{{- define "sop.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* It takes the root and a component. */}}
{{- define "sop.labels" -}}
app.kubernetes.io/name: sop-operator
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* The namespaces that are served, as a JSON list. Empty is all. */}}
{{- define "sop.namespaces" -}}
{{ empty .Values.watchNamespaces | ternary list (append .Values.watchNamespaces .Release.Namespace | uniq | sortAlpha) | toJson }}
{{- end }}

{{- define "sop.namespaceSelector" -}}
matchExpressions:
- {key: kubernetes.io/metadata.name, operator: In, values: {{ include "sop.namespaces" . }}}
{{- end }}

{{/* It takes the root and a glob below files/, and returns the objects in those files as a JSON list. */}}
{{- define "sop.objects" -}}
{{- $objects := list }}
{{- range $path, $_ := (first .).Files.Glob (print "files/" (last .)) }}
{{- range regexSplit "(?m)^---$" ((first $).Files.Get $path) -1 }}
{{- with fromYaml . }}{{ $objects = append $objects . }}{{ end }}
{{- end }}
{{- end }}
{{- toJson $objects }}
{{- end }}

{{/*
It takes the root and a text with the names of the default installation, and gives it those of this release.
The old names are marked first, because a new name may contain an old one.
*/}}
{{- define "sop.withOwnNames" -}}
{{- $root := first . }}
{{- $text := last . | replace "sop-operator-system:sop-operator" "<namespace>:<name>" }}
{{- $text = $text | replace "sop-operator-system" "<namespace>" }}
{{- $text = $text | replace "sop-operator-archive" "<name>-archive" | replace "sop-operator-console" "<name>-console" }}
{{- $text | replace "<namespace>" $root.Release.Namespace | replace "<name>" (include "sop.name" $root) }}
{{- end }}

{{/* Neither Helm nor Argo CD removes an object with these. */}}
{{- define "sop.kept" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Delete=false
{{- end }}

{{/*
It takes the root and the name of a CRD, and is not empty if that CRD gets the old category sop.
Unless the value decides, the CRD stays as the cluster has it. After --reuse-values, the value may be missing.
*/}}
{{- define "sop.hasLegacyCategory" -}}
{{- $wanted := (first .).Values.crds.legacyCategory }}
{{- if not (kindIs "bool" $wanted) }}
{{- $installed := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" (last .) }}
{{- $wanted = $installed | dig "spec" "names" "categories" list | has "sop" }}
{{- end }}
{{- if $wanted }}true{{ end }}
{{- end }}

{{/* It takes the root, an account and a ClusterRole, and binds them in the namespaces that are served. */}}
{{- define "sop.bindings" -}}
{{- $root := first . }}
{{- range include "sop.namespaces" $root | fromJsonArray | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ empty . | ternary "ClusterRoleBinding" "RoleBinding" }}
metadata:
  name: {{ last $ }}
  {{- with . }}
  namespace: {{ quote . }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ last $ }}}
subjects:
- {kind: ServiceAccount, name: {{ index $ 1 }}, namespace: {{ quote $root.Release.Namespace }}}
{{- end }}
{{- end }}

{{/* It takes the name and the value of a flag, and returns an entry of args. Kubernetes would expand $(NAME) in it. */}}
{{- define "sop.flag" -}}
{{ printf "--%s=%s" (first .) (last .) | replace "$" "$$" | toJson }}
{{- end }}

{{- define "sop.restricted" -}}
securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{- define "sop.probes" -}}
startupProbe: {httpGet: {path: /healthz, port: probes}, periodSeconds: 1, failureThreshold: 300}
livenessProbe: {httpGet: {path: /healthz, port: probes}, periodSeconds: 20, timeoutSeconds: 5}
readinessProbe: {httpGet: {path: /readyz, port: probes}, periodSeconds: 2, timeoutSeconds: 5}
{{- end }}
