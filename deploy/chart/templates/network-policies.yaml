{{- if .Values.networkPolicy.enabled }}
{{- $queryServers := dict "podSelector" (dict "matchLabels" (include "gqbe.selector" (list . "query-server") | fromYaml)) }}
{{- range $component, $callers := dict "index-server" (list $queryServers) "query-server" .Values.networkPolicy.clients }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $.Release.Name }}-{{ $component }}
spec:
  podSelector:
    matchLabels: {{- include "gqbe.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress]
  # A rule with an empty `from` would admit everyone, so it is left out.
  ingress:
    {{- with $callers }}
    - from: {{ toJson . }}
      ports: [{port: 50051}, {port: 8080}]
    {{- end }}
    {{- with $.Values.networkPolicy.monitors }}
    - from: {{ toJson . }}
      ports: [{port: 9090}]
    {{- end }}
{{- end }}
{{- end }}
