{{- if .Values.migration.enabled }}
{{- $migration := list $ "migration" }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "awmd.metadata" $migration | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 6
  activeDeadlineSeconds: {{ int .Values.migration.activeDeadlineSeconds }}
  template:
    metadata:
      {{- include "awmd.podMetadata" $migration | nindent 6 }}
    spec:
      restartPolicy: Never
      {{- /* The chart's own account does not exist yet when this runs. */}}
      {{- if not .Values.serviceAccount.create }}
      serviceAccountName: {{ include "awmd.serviceAccount" . }}
      {{- end }}
      {{- include "awmd.pod" $migration | nindent 6 }}
      containers:
        # It finds a wrong image or store before any pod is stopped. The inducers migrate, if there are any.
        - args: [migrate{{ if .Values.inducer.replicas }}, --dry-run{{ end }}]
          {{- include "awmd.container" $migration | nindent 10 }}
{{- end }}
