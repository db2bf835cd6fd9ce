# Mirrors wrapper.toml. Build from the repository's root.
FROM node:22-bookworm-slim
WORKDIR /wrappers/vue2
COPY wrappers/vue2/package.json wrappers/vue2/package-lock.json ./
RUN npm ci --ignore-scripts --omit=dev --omit=optional --no-audit --no-fund
COPY wrappers/javascript ../javascript
COPY wrappers/vue2 ./
ENV HOST=0.0.0.0 PORT=3000 IGNORE_STDIN=1
USER node
EXPOSE 3000
CMD ["node", "server.js"]
