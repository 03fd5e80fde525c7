# A runner alone, for a server on another machine. docs/deployment.md has the steps.
name: benchbot

services:
  runner:
    build:
      context: .
      target: runner
    command: [benchbot, runner, --label, "${RUNNER_LABEL:-docker}"]
    # This machine's .env holds no GitHub credential.
    env_file: .env
    environment:
      BENCHBOT_BROKER_URL: ${BENCHBOT_BROKER_URL:?Set BENCHBOT_BROKER_URL in .env}
      BENCHBOT_DATA_DIR: /data
      BENCHBOT_SERVER_URL: ${BENCHBOT_SERVER_URL:?Set BENCHBOT_SERVER_URL in .env}
      SSL_CERT_FILE: /etc/ssl/certs/ca-certificates.crt
    volumes:
      - runner-data:/data
      # The host's certificate authorities, a private one included.
      - ${CA_BUNDLE:-/etc/ssl/certs/ca-certificates.crt}:/etc/ssl/certs/ca-certificates.crt:ro
    healthcheck:
      test: [CMD-SHELL, find /data/runner/alive -mmin -2 | grep -q .]
      interval: 30s
      start_period: 30s
    # docker-compose.yml gives the reasons for these.
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    cap_drop: [ALL]
    init: true
    pids_limit: 4096
    stop_grace_period: 10m
    restart: unless-stopped

volumes:
  runner-data:
