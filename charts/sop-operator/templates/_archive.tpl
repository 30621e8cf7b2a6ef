{{/* The value archive as JSON, with its defaults. After --reuse-values, any part of the value may be missing. */}}
{{- define "sop.archive" -}}
{{- $given := .Values.archive | default dict }}
{{- $defaults := dict "installCRD" true "retentionDays" 0 "storage" (dict "size" "10Gi") }}
{{- $archive := mergeOverwrite $defaults (deepCopy $given) }}
{{- if not (hasKey $given "resources") }}
{{- $_ := set $archive "resources" (dict "requests" (dict "cpu" "50m" "memory" "128Mi")) }}
{{- end }}
{{- toJson $archive }}
{{- end }}

{{- define "sop.archiveName" -}}
{{ include "sop.name" . }}-archive
{{- end }}

{{- define "sop.archiveClaim" -}}
{{ (include "sop.archive" . | fromJson).storage.existingClaim | default (include "sop.archiveName" .) }}
{{- end }}

{{/* It takes the root and a file in files/archive, and returns its objects for this release as a JSON list. */}}
{{- define "sop.archiveObjects" -}}
{{- $objects := include "sop.objects" (list (first .) (print "archive/" (last .))) }}
{{- include "sop.withOwnNames" (list (first .) $objects) }}
{{- end }}
