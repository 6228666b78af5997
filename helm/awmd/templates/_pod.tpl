{{/* What the pods of the roles and of the migration share. Each takes (list $ COMPONENT). */}}

{{- define "awmd.podMetadata" -}}
{{- $ := first . -}}
{{- $own := include "awmd.selector" $ | fromYaml | merge (dict "app.kubernetes.io/component" (last .)) -}}
labels:
  {{- toYaml (merge $own $.Values.podLabels) | nindent 2 }}
{{- with $.Values.podAnnotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "awmd.pod" -}}
{{- $ := first . -}}
{{- $own := get $.Values (last .) -}}
automountServiceAccountToken: false
# A Service named awmd would otherwise set AWMD_PORT to a URL.
enableServiceLinks: false
securityContext:
  {{- $context := deepCopy $.Values.podSecurityContext }}
  {{- with $own.seccompProfile }}
  {{- $_ := set $context "seccompProfile" . }}
  {{- end }}
  {{- toYaml $context | nindent 2 }}
{{- range $key, $value := merge (pick $own "nodeSelector" "tolerations" "affinity") (pick $.Values "imagePullSecrets" "priorityClassName") }}
{{- if $value }}
{{ toYaml (dict $key $value) }}
{{- end }}
{{- end }}
volumes:
  - name: tmp
    emptyDir: {sizeLimit: 1Gi}
  {{- with include "awmd.files" . | trim }}
  - name: files
    projected:
      sources:
        {{- . | nindent 8 }}
  {{- end }}
  {{- with $.Values.extraVolumes }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "awmd.container" -}}
{{- $ := first . -}}
{{- $own := get $.Values (last .) -}}
{{- $image := $own.image | default $.Values.image -}}
name: {{ last . }}
image: {{ printf "%s:%s" $image.repository ($image.tag | default $.Values.image.tag | default $.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $.Values.image.pullPolicy }}
env:
  {{- include "awmd.env" . | trim | nindent 2 }}
resources:
  {{- toYaml $own.resources | nindent 2 }}
securityContext:
  {{- toYaml $.Values.securityContext | nindent 2 }}
# A failure is one line on standard error. This shows it in `kubectl describe`.
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  {{- if include "awmd.files" . | trim }}
  - {name: files, mountPath: /etc/awmd, readOnly: true}
  {{- end }}
  {{- with $.Values.extraVolumeMounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
