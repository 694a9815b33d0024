# One host with PostgreSQL and Redis; see docs/deployment.md. Put an HTTPS proxy before port 8000.
x-dialjury: &dialjury
  build: .
  restart: unless-stopped
  volumes: [files:/data]
  environment:
    DIALJURY_URL: ${DIALJURY_URL:-http://127.0.0.1:8000}
    DIALJURY_SECRET_KEY: ${DIALJURY_SECRET_KEY:?set it to 50 or more random characters}
    DATABASE_URL: postgres://dialjury:${POSTGRES_PASSWORD:?set it to random letters and digits}@postgres/dialjury
    REDIS_URL: redis://redis
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *dialjury
    command: serve --only web --host 0.0.0.0
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/')"]
  worker:
    <<: *dialjury
    command: serve --only worker
  training:
    <<: *dialjury
    command: serve --only training
  schedule:
    <<: *dialjury
    command: serve --only schedule
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: dialjury
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, dialjury]
      interval: 2s
      retries: 30
  redis:
    image: redis:7
    restart: unless-stopped

volumes:
  database:
  files:
