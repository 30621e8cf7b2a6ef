{{/* The value console as JSON, with its defaults. After --reuse-values, any part of the value may be missing. */}}
{{- define "sop.console" -}}
{{- $given := .Values.console | default dict }}
{{- $console := mergeOverwrite (include "sop.consoleDefaults" . | fromYaml) (deepCopy $given) }}
{{- if not (hasKey $given "resources") }}
{{- $_ := set $console "resources" (dict "requests" (dict "cpu" "50m" "memory" "128Mi")) }}
{{- end }}
{{- $_ := set $console "url" (trimSuffix "/" $console.url) }}
{{- toJson $console }}
{{- end }}

{{- define "sop.consoleDefaults" -}}
url: ""
mode: token
oidc:
  issuer: ""
  clientSecret: {key: client-secret}
  scopes: [openid, email, profile]
  usernameClaim: email
  groupsClaim: groups
  ca: {key: ca.crt}
sessionLifetime: 8h
voteSignInAge: 15m
replicas: 2
service: {type: ClusterIP, port: 80}
ingress: {tls: {}}
httpRoute: {}
{{- end }}

{{/* The admission policies know the console's account by this name. */}}
{{- define "sop.consoleName" -}}
{{ include "sop.name" . }}-console
{{- end }}

{{/* The host of console.url, without its port. */}}
{{- define "sop.consoleHost" -}}
{{ (include "sop.console" . | fromJson).url | urlParse | dig "hostname" "" | lower }}
{{- end }}

{{/* The port of console.oidc.issuer. */}}
{{- define "sop.issuerPort" -}}
{{- $issuer := urlParse (include "sop.console" . | fromJson).oidc.issuer }}
{{- regexFind ":[0-9]+$" $issuer.host | trimPrefix ":" | default (eq $issuer.scheme "http" | ternary 80 443) }}
{{- end }}

{{/* It fails if the values of an enabled console are missing, or contradict each other. */}}
{{- define "sop.checkConsole" -}}
{{- $console := include "sop.console" . | fromJson }}

{{- $isSecure := regexMatch `^https://[A-Za-z0-9]([-.A-Za-z0-9]*[A-Za-z0-9])?(:[0-9]{1,5})?$` $console.url }}
{{- $isLocal := regexMatch `^http://(localhost|127\.0\.0\.1)(:[0-9]{1,5})?$` $console.url }}
{{- if not (or $isSecure $isLocal) }}
{{- fail "console.url must be where people reach the console, with https and no path, such as https://sop.example.com" }}
{{- end }}

{{- if not (regexMatch `^https://[^/?#@ ]+(/[^?# ]*)?$` $console.oidc.issuer) }}
{{- fail "console.oidc.issuer must be the https URL of your OIDC provider, exactly as its tokens name it" }}
{{- end }}
{{- if not $console.oidc.clientID }}
{{- fail "console.oidc.clientID must name the client that you registered for the console" }}
{{- end }}
{{- if not (has "openid" $console.oidc.scopes) }}
{{- fail "console.oidc.scopes must include openid" }}
{{- end }}

{{- if and $console.vouchNamespaces (ne $console.mode "vouch") }}
{{- fail "console.vouchNamespaces needs console.mode=vouch" }}
{{- end }}
{{- $served := include "sop.namespaces" . | fromJsonArray }}
{{- range $console.vouchNamespaces }}
{{- if and $served (not (has . $served)) }}
{{- fail (printf "console.vouchNamespaces has %s, which is not among watchNamespaces" .) }}
{{- end }}
{{- end }}

{{- if and $console.httpRoute.enabled (not $console.httpRoute.parentRefs) }}
{{- fail "console.httpRoute.parentRefs must name a Gateway" }}
{{- end }}
{{- $isRouted := or $console.ingress.enabled $console.httpRoute.enabled }}
{{- if and $isRouted (regexMatch `^[.0-9]+$` (include "sop.consoleHost" .)) }}
{{- fail "console.url must have a host name, because an Ingress or an HTTPRoute cannot match an IP address" }}
{{- end }}
{{- end }}
