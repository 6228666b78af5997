{{/* What the container of a role, or of the migration, is told. Each takes (list $ COMPONENT). */}}

{{- define "awmd.env" -}}
{{- $ := first . }}
{{- $component := last . }}
{{- $plain := dict "AWMD_LOG_FORMAT" "json" "AWMD_AUTO_MIGRATE" false }}
{{- $secret := dict "AWMD_STORE" (list $.Values.store.existingSecret $.Values.store.key) }}

{{- if ne $component "migration" }}
  {{- $plain = merge $plain (dict "AWMD_HOST" "0.0.0.0" "AWMD_PORT" 8420) }}
{{- end }}

{{- if has $component (list "api" "judge" "inducer") }}
  {{- with $.Values.kafka }}
    {{- $_ := set $plain "AWMD_KAFKA" .bootstrapServers }}
    {{- $_ = set $plain "AWMD_TOPIC_PREFIX" .topicPrefix }}
    {{- $_ = set $plain "AWMD_TOPIC_PARTITIONS" .partitions }}
    {{- $_ = set $plain "AWMD_KAFKA_DRAIN_SECONDS" .drainSeconds }}
    {{- if hasKey .tls "enabled" }}
      {{- $_ = set $plain "AWMD_KAFKA_TLS" .tls.enabled }}
    {{- end }}
    {{- if .tls.caSecret }}
      {{- $_ = set $plain "AWMD_KAFKA_CA_FILE" "/etc/awmd/kafka/ca.crt" }}
    {{- end }}
    {{- if .tls.clientSecret }}
      {{- $_ = set $plain "AWMD_KAFKA_CERT_FILE" "/etc/awmd/kafka/client.crt" }}
      {{- $_ = set $plain "AWMD_KAFKA_KEY_FILE" "/etc/awmd/kafka/client.key" }}
    {{- end }}
    {{- $_ = set $plain "AWMD_KAFKA_SASL_MECHANISM" .sasl.mechanism }}
    {{- $_ = set $plain "AWMD_KAFKA_USERNAME" .sasl.username }}
    {{- $_ = set $plain "AWMD_KAFKA_OAUTH_TOKEN_URL" .sasl.oauthTokenUrl }}
    {{- $_ = set $secret "AWMD_KAFKA_PASSWORD" (list .sasl.existingSecret .sasl.passwordKey) }}
  {{- end }}
  {{- with $.Values.model }}
    {{- $_ := set $plain "AWMD_MODEL" .name }}
    {{- $_ = set $plain "OPENAI_BASE_URL" .baseUrl }}
    {{- $_ = set $secret "OPENAI_API_KEY" (list .existingSecret .key) }}
  {{- end }}
{{- end }}

{{- if eq $component "api" }}
  {{- with $.Values.tokens }}
    {{- $_ := set $secret "AWMD_ADMIN_TOKEN" (list .existingSecret .adminKey) }}
    {{- $_ = set $secret "AWMD_METRICS_TOKEN" (list .existingSecret .metricsKey) }}
  {{- end }}
  {{- if $.Values.ingress.enabled }}
    {{- $_ := set $plain "AWMD_ALLOWED_HOSTS" (list $.Values.ingress.host) }}
  {{- end }}
{{- end }}

{{- if and (eq $component "prober") (not $.Values.prober.needsSandbox) }}
  {{- $_ := set $plain "AWMD_PROBE_NEEDS_SANDBOX" "false" }}
{{- end }}
{{- if and (eq $component "prober") $.Values.prober.logins }}
  {{- $_ := set $plain "AWMD_PROBE_LOGINS" "/etc/awmd/logins" }}
{{- end }}

{{- range $name, $value := $.Values.settings }}
  {{- $_ := set $plain $name $value }}
{{- end }}
{{- /* Kubernetes refuses a name that stands twice. */}}
{{- range $.Values.extraEnv }}
  {{- $_ := unset $plain .name }}
  {{- $_ = unset $secret .name }}
{{- end }}

{{- range $name, $value := $plain }}
  {{- /* As JSON, because Helm would print 5000000 as 5e+06. */}}
  {{- with ternary $value (toJson $value) (kindIs "string" $value) }}
- name: {{ $name }}
  {{- /* Kubernetes expands $(NAME), and reads $$ as $. */}}
  value: {{ replace "$" "$$" . | quote }}
  {{- end }}
{{- end }}
{{- range $name, $source := $secret }}
  {{- if and (first $source) (not (hasKey $plain $name)) }}
- name: {{ $name }}
  valueFrom:
    secretKeyRef:
      name: {{ first $source | quote }}
      key: {{ last $source | quote }}
  {{- end }}
{{- end }}
{{- with $.Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* The sources of the volume at /etc/awmd, if it has any. */}}
{{- define "awmd.files" -}}
{{- $ := first . }}
{{- $tls := $.Values.kafka.tls }}
{{- if has (last .) (list "api" "judge" "inducer") }}
{{- with $tls.caSecret }}
- secret:
    name: {{ quote . }}
    items:
      - {key: {{ quote $tls.caKey }}, path: kafka/ca.crt}
{{- end }}
{{- with $tls.clientSecret }}
- secret:
    name: {{ quote . }}
    items:
      - {key: {{ quote $tls.certKey }}, path: kafka/client.crt}
      - {key: {{ quote $tls.keyKey }}, path: kafka/client.key}
{{- end }}
{{- else if eq (last .) "prober" }}
{{- range $.Values.prober.logins }}
- secret:
    name: {{ quote .secret }}
    items:
      - key: {{ quote .key }}
        path: {{ printf "logins/%s/%s.json" (.namespace | default "default") .site | lower | replace ":" "_" | quote }}
{{- end }}
{{- end }}
{{- end }}
