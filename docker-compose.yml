# From the host:       conformance run --compose docker-compose.yml
# All in containers:   docker compose run --rm --build --use-aliases orchestrator
# The wrappers reach the orchestrator's collector by its service name, which only --use-aliases gives it.

x-e2e: &e2e
  ABSMARTLY_E2E_ENDPOINT:
  ABSMARTLY_E2E_API_KEY:
  ABSMARTLY_E2E_APPLICATION:
  ABSMARTLY_E2E_ENVIRONMENT:

x-wrapper: &wrapper
  init: true
  ports: ["127.0.0.1::3000"]
  extra_hosts: ["host.docker.internal:host-gateway"]
  environment:
    <<: *e2e
    HOST: 0.0.0.0
    PORT: "3000"
    IGNORE_STDIN: "1"

services:
  javascript-sdk:
    <<: *wrapper
    build: { context: ., dockerfile: wrappers/javascript/Dockerfile }

  python-sdk:
    <<: *wrapper
    build: { context: ., dockerfile: wrappers/python/Dockerfile }

  rust-sdk:
    <<: *wrapper
    build: { context: ., dockerfile: wrappers/rust/Dockerfile }

  go-sdk:
    <<: *wrapper
    build: { context: ., dockerfile: wrappers/go/Dockerfile }

  java-sdk:
    <<: *wrapper
    build: { context: ., dockerfile: wrappers/java/Dockerfile }

  vue2-sdk:
    <<: *wrapper
    build: { context: ., dockerfile: wrappers/vue2/Dockerfile }

  react-sdk:
    <<: *wrapper
    build: { context: ., dockerfile: wrappers/react/Dockerfile }

  orchestrator:
    build: .
    init: true
    # Keeps `docker compose up` to the wrappers.
    profiles: [orchestrator]
    depends_on: [javascript-sdk, python-sdk, rust-sdk, go-sdk, java-sdk, vue2-sdk, react-sdk]
    # The whole folder, for conformance.toml, known-failures/ and the results: mounting a missing file would make a folder.
    volumes: [".:/app"]
    environment:
      <<: *e2e
      SDK_SERVICES: ${SDK_SERVICES:-javascript,python,rust,go,java,vue2,react}
      CONFORMANCE_COLLECTOR_HOST: orchestrator
