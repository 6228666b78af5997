{{/* Takes (list $ ROLE). */}}
{{- define "awmd.deployment" -}}
{{- $ := first . -}}
{{- $role := last . -}}
{{- $own := get $.Values $role -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "awmd.metadata" . | nindent 2 }}
spec:
  {{- if not (dig "autoscaling" "enabled" false $own) }}
  replicas: {{ $own.replicas }}
  {{- end }}
  strategy:
    {{- if eq $role "api" }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
    {{- else }}
    # Two releases never work side by side. Runs wait in Kafka meanwhile.
    type: Recreate
    {{- end }}
  selector:
    matchLabels:
      {{- include "awmd.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      {{- include "awmd.podMetadata" . | nindent 6 }}
    spec:
      serviceAccountName: {{ include "awmd.serviceAccount" $ }}
      # The drain, and then time for the pause before it, open requests and the last commit.
      terminationGracePeriodSeconds: {{ add $.Values.kafka.drainSeconds 35 }}
      {{- include "awmd.pod" . | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "awmd.selector" $ | nindent 14 }}
              app.kubernetes.io/component: {{ $role }}
      {{- include "awmd.initContainers" . | nindent 6 }}
      containers:
        - args: [serve, {{ $role }}]
          {{- include "awmd.container" . | nindent 10 }}
          ports:
            - {name: http, containerPort: 8420}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 4
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if eq $role "api" }}
          lifecycle:
            # Requests keep arriving until every node has dropped the endpoint.
            preStop:
              exec: {command: [sleep, "5"]}
          {{- end }}
{{- end }}
