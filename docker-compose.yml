# One Kafka node, a worker and the HTTP server, reachable from this machine alone:
#
#   echo "MEMREEL_TOKEN=$(openssl rand -hex 24)" >> .env
#   docker compose up --build --wait
name: memreel

x-memreel: &memreel
  build: .
  restart: unless-stopped
  # Steps under way get 20 s to commit.
  stop_grace_period: 1m
  depends_on:
    kafka:
      condition: service_healthy

x-settings: &settings
  MEMREEL_STORE: kafka://kafka:19092/memreel

services:
  kafka:
    image: apache/kafka:4.3.2
    restart: unless-stopped
    ports:
      - 127.0.0.1:9092:9092
    volumes:
      - topics:/var/lib/kafka/data
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: HOST://:9092,NETWORK://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,NETWORK://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,NETWORK:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: NETWORK
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      # A topic that the broker made would have one partition, and would expire its turns.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 15s
      timeout: 15s
      start_period: 1m

  worker:
    <<: *memreel
    command: [worker]
    environment: *settings
    volumes:
      - models:/home/memreel/.cache/huggingface
      - mirrors:/home/memreel/.cache/memreel
    healthcheck:
      # Fails if the brokers cannot be reached or the topics are unfit. It reads no event.
      test:
        - CMD
        - python
        - -c
        - import memreel, os; memreel.Memory(os.environ["MEMREEL_STORE"]).close()
      interval: 30s
      timeout: 30s
      start_period: 1m

  server:
    <<: *memreel
    command: [serve, --host, 0.0.0.0, --port, "8700", --no-worker]
    ports:
      - 127.0.0.1:8700:8700
    environment:
      <<: *settings
      MEMREEL_TOKEN: ${MEMREEL_TOKEN:?set it to a secret, as from `openssl rand -hex 24`}
    volumes:
      - models:/home/memreel/.cache/huggingface
      - mirrors:/home/memreel/.cache/memreel
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8700/ready")
      interval: 15s
      timeout: 10s
      # The first start downloads the embedding model.
      start_period: 5m

volumes:
  topics:
  models:
  mirrors:
