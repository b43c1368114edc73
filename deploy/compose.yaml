# PostgreSQL, the API and any number of workers. Untried on a Docker engine: see docs/operations.md.
# Put POSTGRES_PASSWORD, STILLOPEN_CONTACT and any other STILLOPEN_ setting in .env beside this file.
name: stillopen

x-logging: &logging
  driver: json-file
  options: {max-size: 20m, max-file: "5"}

x-stillopen: &stillopen
  build: {context: .., dockerfile: deploy/Dockerfile}
  env_file: .env
  environment:
    STILLOPEN_DB: postgresql://stillopen@postgres/stillopen
    # Apart from the URL, so that it needs no escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password in .env}
    STILLOPEN_CONTACT: ${STILLOPEN_CONTACT:?give a URL or e-mail address in .env}
    # Large answers wait for their readers in temporary files, and /tmp is in memory.
    TMPDIR: /data
  volumes: [data:/data]
  depends_on:
    postgres: {condition: service_healthy}
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  restart: unless-stopped
  stop_grace_period: 45s
  logging: *logging

services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: stillopen
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password in .env}
    command: [postgres, -c, max_connections=300]
    shm_size: 256m
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP: during its first start the server answers on its socket alone, and then restarts.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, stillopen]
      interval: 5s
      start_period: 2m
    restart: unless-stopped
    stop_grace_period: 2m
    logging: *logging

  api:
    <<: *stillopen
    command: [serve]
    ports: ["${PUBLISH:-127.0.0.1:8000}:8000"]

  worker:
    <<: *stillopen
    command: [worker]
    deploy: {replicas: "${WORKERS:-2}"}
    # A worker has no port. The API's /healthz/checker says whether any is running.
    healthcheck: {disable: true}

volumes:
  postgres:
  data:
