{{/*
The store is migrated by an inducer's pod as it starts, because `Recreate` has stopped every old inducer by then.
The pods of the other roles wait for that, and meanwhile the old API pods serve. No pod needs Kubernetes' API.
Takes (list $ ROLE).
*/}}
{{- define "awmd.initContainers" -}}
{{- $ := first . -}}
{{- if $.Values.migration.enabled -}}
initContainers:
  - args: [migrate{{ if ne (last .) "inducer" }}, --wait{{ end }}]
    {{- include "awmd.container" (list $ "migration") | nindent 4 }}
{{- end }}
{{- end }}
