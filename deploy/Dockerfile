# From the repository's root: docker build -f deploy/Dockerfile -t llm-signals:0.1.0 .
ARG NODE_IMAGE=node:24.17.0-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build
# A cluster needs neither embedded engine. To keep them: --build-arg OMIT=dev
ARG OMIT=optional
RUN npm ci --ignore-scripts --omit=dev --omit=${OMIT}

FROM ${NODE_IMAGE}
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/examples examples
COPY --from=build /app/dist dist
RUN chmod +x dist/cli/main.js && ln -s /app/dist/cli/main.js /usr/local/bin/signals && install -d -o node -g node /data
WORKDIR /data
# The image's "node" user, by number, so that Kubernetes can tell that it is not root.
USER 1000:1000
ENV NODE_ENV=production
EXPOSE 4317 4318
HEALTHCHECK --interval=10s --timeout=10s --start-period=60s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:4318/readyz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["signals"]
CMD ["serve", "--host", "0.0.0.0", "--config", "/etc/signals/signals.yaml"]
