FROM docker.io/library/node:22-alpine
WORKDIR /app
COPY *.mjs ./
USER node
EXPOSE 8080
CMD ["node", "server.mjs"]
