FROM docker.io/library/node:22-alpine
WORKDIR /app
COPY *.mjs ./
USER 1000:1000
EXPOSE 8080
CMD ["node", "server.mjs"]
