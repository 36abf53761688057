# Harken with PostgreSQL and Redis, for a reverse proxy on this host. docs/reference/hosting.md says how.
name: harken

x-environment: &environment
  DATABASE_URL: postgres://harken:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/harken
  REDIS_URL: redis://:${REDIS_PASSWORD:?set it in deploy/.env}@redis/0

x-harken: &harken
  env_file: .env
  environment: *environment
  volumes:
    - home:/var/lib/harken
    - cache:/var/cache/harken
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: &logging {driver: local}  # which, unlike the default, rotates

services:
  harken:
    <<: *harken
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        TORCH_INDEX: ${TORCH_CPU_INDEX:-}
    command: [serve, --host=0.0.0.0, "--queues=${SERVE_QUEUES:-score,explain,train,chores}"]
    environment:
      <<: *environment
      FORWARDED_ALLOW_IPS: 172.28.0.1  # this host, as a container sees it
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 30s
      start_period: 120s

  gpu-worker:
    <<: *harken
    profiles: [gpu]
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [worker, "--queues=score,explain,train"]
    environment:
      <<: *environment
      HARKEN_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: harken
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["database:/var/lib/postgresql/data"]
    shm_size: 256mb
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=harken]
      interval: 5s
      start_period: 60s
    restart: unless-stopped
    logging: *logging

  redis:
    image: redis:7
    # It only wakes workers and pages, so it needs to save nothing.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in deploy/.env}"]
    restart: unless-stopped
    logging: *logging

networks:
  default:
    ipam:
      config: [{subnet: 172.28.0.0/24, gateway: 172.28.0.1}]

volumes:
  cache:
  database:
  home:
