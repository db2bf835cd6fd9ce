# The orchestrator. It has no SDK toolchains, so it tests wrappers that are already running.
FROM rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY orchestrator orchestrator
COPY scenarios scenarios
COPY wrapper-spec wrapper-spec
COPY wrappers wrappers
RUN cargo build --release --locked

FROM debian:bookworm-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/target/release/conformance /usr/local/bin/
WORKDIR /app
ENTRYPOINT ["conformance"]
CMD ["run"]
