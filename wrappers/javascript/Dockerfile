# Mirrors wrapper.toml. Build from the repository's root.
FROM node:22-bookworm-slim
WORKDIR /wrappers/javascript
COPY wrappers/javascript/package.json wrappers/javascript/package-lock.json ./
RUN npm ci --ignore-scripts --omit=dev --no-audit --no-fund
COPY wrappers/javascript ./
ENV HOST=0.0.0.0 PORT=3000 IGNORE_STDIN=1
USER node
EXPOSE 3000
CMD ["node", "server.js"]
