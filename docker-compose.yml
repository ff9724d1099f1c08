# One Kafka node, and two servers that share its users, reachable from this machine alone:
#
#   echo "MEMREEL_TOKEN=$(openssl rand -hex 24)" >> .env
#   docker compose up --build --wait
name: memreel

x-server: &server
  build: .
  command: [serve, --host, 0.0.0.0, --port, "8700"]
  restart: unless-stopped
  # Steps under way get 20 s to commit.
  stop_grace_period: 1m
  depends_on:
    kafka:
      condition: service_healthy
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

x-settings: &settings
  MEMREEL_STORE: kafka://kafka:19092/memreel
  MEMREEL_TOKEN: ${MEMREEL_TOKEN:?set it to a secret, as from `openssl rand -hex 24`}
  MEMREEL_PEERS: http://server:8700 http://server-2:8700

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

  server:
    <<: *server
    ports:
      - 127.0.0.1:8700:8700
    environment:
      <<: *settings
      MEMREEL_ADVERTISE: http://server:8700
    volumes:
      - models:/home/memreel/.cache/huggingface
      - mirrors:/home/memreel/.cache/memreel

  server-2:
    <<: *server
    ports:
      - 127.0.0.1:8701:8700
    environment:
      <<: *settings
      MEMREEL_ADVERTISE: http://server-2:8700
    volumes:
      - models:/home/memreel/.cache/huggingface
      # Its own: a server drops nothing from a mirror that another process has open.
      - mirrors-2:/home/memreel/.cache/memreel

volumes:
  topics:
  models:
  mirrors:
  mirrors-2:
