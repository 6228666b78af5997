{{- if .Values.prober.enabled }}
{{- $_ := required "prober.enabled needs prober.image.repository, an image with a browser" .Values.prober.image.repository }}
{{- $isDenied := and (not .Values.prober.seccompProfile) (eq (dig "seccompProfile" "type" "" .Values.podSecurityContext) "RuntimeDefault") }}
{{- if and .Values.prober.needsSandbox $isDenied }}
{{- fail "Chromium's sandbox does not start under RuntimeDefault: set prober.seccompProfile, or prober.needsSandbox=false" }}
{{- end }}
{{ include "awmd.deployment" (list $ "prober") }}
{{- end }}
