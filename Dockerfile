# The server, the workers and the command line. Audits need a container engine, so their workers run on a host.
FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# The optional packages come at the versions that the tests use.
RUN npm pack --pack-destination /tmp \
 && npm install --prefix /opt/mantlet --ignore-scripts --no-audit --no-fund /tmp/mantlet-*.tgz \
    $(node -p "['pg', 'graphile-worker', 'viem'].map((name) => name + '@' + require('./package.json').devDependencies[name]).join(' ')")

FROM node:22-bookworm-slim
COPY --from=build /opt/mantlet /opt/mantlet
RUN install -d -o node -g node -m 700 /data
ENV PATH=/opt/mantlet/node_modules/.bin:$PATH MANTLET_HOME=/data/.mantlet MANTLET_HOST=0.0.0.0
USER node
WORKDIR /data
EXPOSE 7411
ENTRYPOINT ["mantlet"]
CMD ["serve"]
