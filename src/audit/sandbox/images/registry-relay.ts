import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { visit } from 'jsonc-parser';
import { messageOf, parseJson, sha256 } from '../../../util/index.ts';
import { readDownload } from '../download.ts';
import { DownloadError, SandboxError } from '../errors.ts';
import type { RegistryClient } from './registry-client.ts';

const PATH = /^\/v2\/([\w-]+)\/((manifests|blobs)\/\w[\w.:-]*)$/;

interface Relay {
  address: string;
  /** Why the first request that failed was not passed on. */
  error?: DownloadError | SandboxError;
  /** The engine has requested a part of the image. */
  wasUsed?: boolean;
  /** The digests of the manifests that were passed on. */
  digests: Set<string>;
  close(): void;
}

/**
 * An engine downloads a layer that has `urls` directly, bypassing the relay. It reads keys in any letter case and
 * merges repeated ones, so this checks the text and not the parsed value.
 */
function checkManifest(text: string): void {
  if (!parseJson(text).ok) throw new DownloadError("the image's manifest is not JSON", true);
  visit(text, {
    onObjectProperty(key) {
      if (key.toUpperCase() === 'URLS')
        throw new DownloadError('the image has layers outside its registry', true);
    },
  });
}

/**
 * Serves the client's repository on loopback, under the name `alias`. An untrusted image is pulled through this,
 * because an engine follows a registry's redirects to any address, and accepts an image of any size.
 */
export async function startRelay(client: RegistryClient, alias: string, maxMegabytes: number) {
  let totalSize = 0;
  async function* limitSize(chunks: AsyncIterable<Buffer> | Buffer[]): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      totalSize += chunk.length;
      if (totalSize > maxMegabytes * 1e6)
        throw new DownloadError(`the image is over ${maxMegabytes} MB`, true);
      yield chunk;
    }
  }

  async function forward({ url = '', method, headers }: IncomingMessage, response: ServerResponse) {
    const [, repository, path = '', kind] = PATH.exec(url) ?? [];
    if (repository !== alias) return void response.writeHead(url === '/v2/' ? 200 : 404).end();
    relay.wasUsed = true;
    const upstream = await client(method === 'HEAD' ? 'HEAD' : 'GET', path, headers.accept ?? '*/*');
    if (upstream.statusCode !== 200) {
      upstream.destroy();
      throw new DownloadError(`the registry answered ${upstream.statusCode} for ${path}`);
    }
    const manifest =
      kind === 'manifests' && method !== 'HEAD' ? await readDownload(upstream, 4e6) : undefined;
    if (manifest) {
      checkManifest(manifest.toString());
      relay.digests.add(`sha256:${sha256(manifest)}`);
    }
    // The digest header is left out, so that the engine computes the digest from the bytes.
    for (const name of ['content-type', 'content-length'])
      if (upstream.headers[name]) response.setHeader(name, upstream.headers[name]);
    await pipeline(limitSize(manifest ? [manifest] : upstream), response);
  }

  const server = createServer((request, response) =>
    forward(request, response).catch((error) => {
      const isKnown = error instanceof DownloadError || error instanceof SandboxError;
      relay.error ??= isKnown ? error : new DownloadError(messageOf(error));
      if (response.headersSent) response.destroy();
      else response.writeHead(403).end();
    }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const relay: Relay = { address, digests: new Set(), close: () => server.close().closeAllConnections() };
  return relay;
}
