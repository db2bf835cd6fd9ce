# Mirrors wrapper.toml. Build from the repository's root.
FROM golang:1.26-bookworm AS build
WORKDIR /wrapper
COPY wrappers/go ./
RUN CGO_ENABLED=0 go build -mod=mod -buildvcs=false -o wrapper .

FROM debian:bookworm-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /wrapper/wrapper /usr/local/bin/go-wrapper
ENV HOST=0.0.0.0 PORT=3000 IGNORE_STDIN=1
USER nobody
EXPOSE 3000
CMD ["go-wrapper"]
