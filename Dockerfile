# Two images, each for x86-64 or Arm64: `--target server` and `--target runner`.
FROM python:3.11-slim-bookworm AS base

RUN useradd --uid 10001 --create-home benchbot && install -d -o benchbot -m 700 /data
COPY . /src
RUN python -m venv /opt/benchbot \
    && /opt/benchbot/bin/pip install --no-cache-dir --constraint /src/requirements.lock /src \
    && ln -s /opt/benchbot/bin/benchbot /usr/local/bin/benchbot
ENV BENCHBOT_DATA_DIR=/data
WORKDIR /data

FROM base AS server

USER benchbot
EXPOSE 8000
CMD ["benchbot", "serve", "--host", "0.0.0.0"]

FROM base AS runner

# The sandbox, its proxy and git; C and C++; Rust; Go; the profiler. Python is the base image's.
RUN apt-get update && apt-get install --yes --no-install-recommends \
    bubblewrap ca-certificates curl git git-lfs tinyproxy-bin \
    build-essential clang cmake llvm ninja-build pkg-config \
    cargo-web rustc-web \
    golang-go \
    linux-perf \
    && rm -rf /var/lib/apt/lists/*
# `benchbot doctor` in the container prints the versions.
LABEL benchbot.toolchains="python gcc clang llvm make cmake ninja rustc cargo go perf"
USER benchbot
CMD ["benchbot", "runner"]
