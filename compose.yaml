# PostgreSQL, two servers and two workers. The secrets come from .env: see docs/reference/cluster.md.
name: mantlet

x-mantlet: &mantlet
  image: mantlet
  # It is built here. On a registry, that name could be anyone's.
  pull_policy: never
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  depends_on:
    database:
      condition: service_healthy

x-database: &database
  MANTLET_DATABASE_URL: postgres://mantlet:${POSTGRES_PASSWORD:?set it in .env}@database/mantlet
  MANTLET_SECRET: ${MANTLET_SECRET:?set it in .env}

# A worker sends a key only to the address that it has for that provider.
x-providers: &providers
  OPENAI_BASE_URL:
  ANTHROPIC_BASE_URL:
  DEEPSEEK_BASE_URL:
  OLLAMA_BASE_URL:
  MANTLET_BASE_URL:

services:
  database:
    image: postgres:17-bookworm
    # Each process of a server has connections of its own.
    command: [postgres, -c, max_connections=400]
    restart: unless-stopped
    environment:
      POSTGRES_USER: mantlet
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, mantlet]
      interval: 2s
      retries: 30

  serve:
    <<: *mantlet
    build: .
    deploy:
      replicas: 2
    ports: ["127.0.0.1:7411-7412:7411"]
    environment:
      <<: [*database, *providers]
      MANTLET_TOKEN: ${MANTLET_TOKEN:?set it in .env}
      MANTLET_APPROVER_SECRET: ${MANTLET_APPROVER_SECRET:?set it in .env}
      MANTLET_UPSTREAM:
      MANTLET_APPROVAL_WAIT:
      MANTLET_WEBHOOK_URL:
      MANTLET_WEBHOOK_SECRET:
      MANTLET_CONSOLE_URL:
      MANTLET_LOG_FORMAT:
      OTEL_EXPORTER_OTLP_ENDPOINT:
      OTEL_EXPORTER_OTLP_HEADERS:
    # command: [serve, --config, /policy/mantlet.yaml]
    volumes:
      - state:/data
      # - ./policy:/policy:ro
    healthcheck:
      test:
        [
          CMD,
          node,
          -e,
          "fetch('http://127.0.0.1:7411/readyz').then((reply) => process.exit(reply.ok ? 0 : 1))",
        ]
      interval: 5s

  worker:
    <<: *mantlet
    command: [worker]
    deploy:
      replicas: 2
    # Time to finish the running trials. After it, another worker runs them again.
    stop_grace_period: 1m
    environment:
      <<: [*database, *providers]
      OPENAI_API_KEY:
      ANTHROPIC_API_KEY:
      DEEPSEEK_API_KEY:
      OLLAMA_API_KEY:
      MANTLET_API_KEY:

volumes:
  database:
  state:
