# Mirrors wrapper.toml. Build from the repository's root.
FROM node:22-bookworm-slim
WORKDIR /wrappers/react
COPY wrappers/react/package.json wrappers/react/package-lock.json ./
RUN npm ci --ignore-scripts --omit=dev --no-audit --no-fund
RUN npm install --no-save --ignore-scripts --no-audit --no-fund @absmartly/react-sdk@1.4.2
COPY wrappers/javascript ../javascript
COPY wrappers/react ./
ENV HOST=0.0.0.0 PORT=3000 IGNORE_STDIN=1
USER node
EXPOSE 3000
CMD ["node", "server.js"]
