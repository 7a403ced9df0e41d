# docker compose up -d                               three nodes, on 127.0.0.1:6606, 6607 and 6608
# docker compose exec a cat /var/lib/sixhop/api-key  their admin key
#
# One machine and one broker, for trying a cluster out. See docs/operations.md and docs/cluster.md.

x-defaults: &defaults
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-node: &node
  <<: *defaults
  build: ../..
  # It holds the key that the nodes share, and a folder for each.
  volumes: ["data:/var/lib/sixhop"]
  read_only: true
  tmpfs: [/tmp]
  stop_grace_period: 2m
  # The first node makes the key.
  depends_on:
    a: {condition: service_healthy}

services:
  a:
    <<: *node
    depends_on: [kafka]
    environment:
      SIXHOP_KAFKA: kafka:9092
      SIXHOP_NODE_ID: a
      SIXHOP_ADVERTISE: a:6606
      SIXHOP_DATA_DIR: /var/lib/sixhop/a
    ports: ["127.0.0.1:6606:6606"]

  b:
    <<: *node
    environment:
      SIXHOP_KAFKA: kafka:9092
      SIXHOP_NODE_ID: b
      SIXHOP_ADVERTISE: b:6606
      SIXHOP_DATA_DIR: /var/lib/sixhop/b
    ports: ["127.0.0.1:6607:6606"]

  c:
    <<: *node
    environment:
      SIXHOP_KAFKA: kafka:9092
      SIXHOP_NODE_ID: c
      SIXHOP_ADVERTISE: c:6606
      SIXHOP_DATA_DIR: /var/lib/sixhop/c
    ports: ["127.0.0.1:6608:6606"]

  # It has no login, so it is not published.
  kafka:
    <<: *defaults
    image: apache/kafka:4.1.2
    # With any of these, the image drops its own defaults.
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://0.0.0.0:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    stop_grace_period: 1m

volumes:
  data:
  kafka:
