# One machine with the server, Redis and a runner. docs/deployment.md has the steps.
name: benchbot

x-broker: &broker redis://:${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}@redis:6379/0

services:
  redis:
    image: redis:7-alpine
    # Nothing is saved: the database knows every job, and the server sends them again.
    command: [redis-server, --requirepass, "${REDIS_PASSWORD}", --save, ""]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli -p 6379 ping | grep -q PONG]
      interval: 5s
    restart: unless-stopped

  server:
    build:
      context: .
      target: server
    command: [benchbot, serve, --host, 0.0.0.0, --port, "8000"]
    env_file: .env
    environment:
      BENCHBOT_BROKER_URL: *broker
      BENCHBOT_DATA_DIR: /data
      BENCHBOT_PRIVATE_KEY_FILE: /run/app.pem
    ports:
      # For a reverse proxy on this machine, which adds TLS.
      - 127.0.0.1:8000:8000
    volumes:
      - server-data:/data
      - ${BENCHBOT_PRIVATE_KEY_FILE:-/dev/null}:/run/app.pem:ro
    depends_on:
      redis:
        condition: service_healthy
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
      interval: 10s
      start_period: 30s
    cap_drop: [ALL]
    restart: unless-stopped

  runner:
    build:
      context: .
      target: runner
    command: [benchbot, runner, --label, "${RUNNER_LABEL:-docker}"]
    # No env_file: the runner gets no GitHub credential.
    environment:
      BENCHBOT_BROKER_URL: *broker
      BENCHBOT_DATA_DIR: /data
      BENCHBOT_RUNNER_TOKEN: ${BENCHBOT_RUNNER_TOKEN:-}
      BENCHBOT_SERVER_URL: http://server:8000
      BENCHBOT_ALLOW_NETWORK: ${BENCHBOT_ALLOW_NETWORK:-}
      BENCHBOT_ALLOWED_HOSTS: ${BENCHBOT_ALLOWED_HOSTS:-}
      BENCHBOT_MEMORY_GB: ${BENCHBOT_MEMORY_GB:-}
    volumes:
      - runner-data:/data
    depends_on:
      server:
        condition: service_healthy
    healthcheck:
      test: [CMD-SHELL, find /data/runner/alive -mmin -2 | grep -q .]
      interval: 30s
      start_period: 30s
    # bubblewrap makes a user namespace and mounts a new /proc, which Docker's defaults forbid.
    # It needs no capability for that.
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    cap_drop: [ALL]
    init: true
    # Above the 2,048 at which the runner itself ends a job.
    pids_limit: 4096
    # On SIGTERM the runner finishes its job first. One that is killed instead is run again.
    stop_grace_period: 10m
    restart: unless-stopped

volumes:
  server-data:
  runner-data:
