# One machine, with monitoring. Write deploy/.env first: see docs/deploy.md.
name: awmd

x-awmd: &awmd
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 45s
  # Any other AWMD_ or OPENAI_ setting.
  env_file:
    - {path: awmd.env, required: false}

x-store: &store postgresql://awmd:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres:5432/awmd

services:
  awmd:
    <<: *awmd
    build: {context: .., dockerfile: deploy/Dockerfile, target: daemon}
    command: [serve, api, judge, inducer]
    environment:
      AWMD_STORE: *store
      AWMD_KAFKA: kafka:9092
      AWMD_ADMIN_TOKEN: ${AWMD_ADMIN_TOKEN:?set it in deploy/.env}
      AWMD_METRICS_TOKEN: ${AWMD_METRICS_TOKEN:?set it in deploy/.env}
    ports: ["127.0.0.1:8420:8420"]
    networks: [default, kafka, store]
    depends_on:
      kafka: {condition: service_healthy}
      postgres: {condition: service_healthy}

  # It probes nothing until Chromium's sandbox can start, or awmd.env does without: see docs/prober.md.
  prober:
    <<: *awmd
    profiles: [prober]
    build: {context: .., dockerfile: deploy/Dockerfile, target: prober}
    command: [serve, prober]
    environment:
      AWMD_STORE: *store
    networks: [default, store]
    depends_on:
      awmd: {condition: service_healthy}

  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://kafka:9092,CONTROLLER://kafka:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    networks: [kafka]
    healthcheck:
      test: [CMD, bash, -c, "</dev/tcp/kafka/9092"]
      interval: 5s
      retries: 24

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: awmd
      POSTGRES_DB: awmd
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [store]
    healthcheck:
      # Over TCP, because the server that prepares a new volume listens only on a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, awmd]
      interval: 5s
      retries: 24

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    secrets: [metrics-token]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../helm/awmd/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.2.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in deploy/.env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/memory.json
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/awmd.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/awmd.yaml:ro
      - ../helm/awmd/files/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]

secrets:
  metrics-token: {environment: AWMD_METRICS_TOKEN}

# Kafka asks for no password and holds raw runs, so only the daemon can reach it.
networks:
  kafka: {internal: true}
  store: {internal: true}

volumes: {kafka: {}, postgres: {}, prometheus: {}, grafana: {}}
