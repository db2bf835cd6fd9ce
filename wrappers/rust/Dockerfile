# Mirrors wrapper.toml. Build from the repository's root.
FROM rust:1.95-slim-bookworm AS build
WORKDIR /wrapper
COPY wrappers/rust ./
RUN mv Cargo.toml.in Cargo.toml && mv Cargo.lock.in Cargo.lock && cargo install --locked --path . --root .

FROM debian:bookworm-slim
COPY --from=build /wrapper/bin/rust-wrapper /usr/local/bin/
ENV HOST=0.0.0.0 PORT=3000 IGNORE_STDIN=1
USER nobody
EXPOSE 3000
CMD ["rust-wrapper"]
