# In front of the simulator:
#   docker compose -f deploy/compose.yaml --profile simulator up --build
# In front of a vendor:
#   MEMWARDEN_UPSTREAM=https://... MEMWARDEN_PROFILE=langgraph docker compose -f deploy/compose.yaml up --build
name: memwarden

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  gateway:
    <<: *confined
    build: &image
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      MEMWARDEN_UPSTREAM: ${MEMWARDEN_UPSTREAM:-http://simulator:8000}
      MEMWARDEN_PROFILE: ${MEMWARDEN_PROFILE:-reference}
      MEMWARDEN_POLICY: ${MEMWARDEN_POLICY:-default}
      MEMWARDEN_WORKERS: ${MEMWARDEN_WORKERS:-2}
      MEMWARDEN_REDIS: redis://redis:6379
      # Left empty, these two are made in the volume.
      MEMWARDEN_MASTER_KEY: ${MEMWARDEN_MASTER_KEY:-}
      MEMWARDEN_ADMIN_TOKEN: ${MEMWARDEN_ADMIN_TOKEN:-}
      MEMWARDEN_PREVIOUS_MASTER_KEY: ${MEMWARDEN_PREVIOUS_MASTER_KEY:-}
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:9090:9090"]
    networks: [default, index]
    volumes: ["gateway:/var/lib/memwarden"]
    tmpfs: [/tmp]
    stop_grace_period: 40s
    depends_on:
      redis: {condition: service_healthy}

  redis:
    <<: *confined
    image: redis:7.2-alpine
    user: redis
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    # It has no password, so only the gateway may reach it.
    networks: [index]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 60

  simulator:
    <<: *confined
    profiles: [simulator]
    build: *image
    command: [simulate, --listen, "0.0.0.0:8000"]
    healthcheck: {disable: true}

networks:
  index: {internal: true}

volumes:
  gateway:
  redis:
