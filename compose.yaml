# The daemon, PostgreSQL and workers. docs/workers.md says how to use it.
name: snaffle

x-snaffle: &snaffle
  build: .
  restart: unless-stopped
  environment:
    SNAFFLE_DATABASE_URL: postgres://snaffle:${POSTGRES_PASSWORD:?Set it in .env, to letters and digits}@postgres/snaffle
  depends_on:
    postgres:
      condition: service_healthy
  cap_drop: [ALL]
  security_opt:
    - no-new-privileges:true
    # bubblewrap makes a user namespace, and mounts in it a /proc of its own. Docker's defaults forbid each of those.
    - seccomp=unconfined
    - apparmor=unconfined
    - systempaths=unconfined

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    user: postgres
    environment:
      POSTGRES_USER: snaffle
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets the database up listens on a socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=snaffle]
      interval: 2s
      retries: 30

  daemon:
    <<: *snaffle
    command: [daemon, run, --bind, 0.0.0.0]
    env_file:
      - path: daemon.env
        required: false
    ports:
      - 127.0.0.1:7420:7420
    volumes:
      - home:/home/node/.snaffle
      - workspace:/workspace
    healthcheck:
      test: [CMD, snaffle, ping]
      interval: 30s

  # A worker keeps nothing that matters, so it has no volume.
  worker:
    <<: *snaffle
    command: [worker, --jobs, "${JOBS:-4}", --grace, 1m]
    stop_grace_period: 90s
    env_file: worker.env
    deploy:
      replicas: ${WORKERS:-2}

volumes:
  database:
  home:
  workspace:
