import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { visit } from 'jsonc-parser';
import { messageOf, parseJson } from '../../../util/index.ts';
import { readAtMost } from '../download.ts';
import { SandboxError, SourceError } from '../errors.ts';
import type { RegistryClient } from './registry-client.ts';

const PATH = /^\/v2\/([\w-]+)\/((manifests|blobs)\/\w[\w.:-]*)$/;

export interface Relay {
  /** The registry and repository to pull from. */
  name: string;
  /** Why a request was not passed on. */
  refusal?: SourceError | SandboxError;
  /** The engine has asked for a part of the image. */
  hasServed?: boolean;
  close(): void;
}

/**
 * An engine fetches a layer that has `urls` from there, past the relay. It reads keys in any letter case, and merges
 * those that are given twice, so the text itself is read and not what it parses to.
 */
function checkManifest(body: Buffer): void {
  const text = body.toString();
  if (!parseJson(text).ok) throw new SourceError("the image's manifest is not JSON", true);
  visit(text, {
    onObjectProperty(key) {
      if (key.toUpperCase() === 'URLS')
        throw new SourceError('the image has layers that lie outside its registry', true);
    },
  });
}

/**
 * Serves one repository on loopback. An engine follows a registry's redirects wherever they lead, and takes an image of
 * any size, so a stranger's image is pulled through this.
 */
export async function relayRepository(
  client: RegistryClient,
  { alias, megabytes }: { alias: string; megabytes: number },
): Promise<Relay> {
  let size = 0;
  async function* counted(chunks: AsyncIterable<Buffer> | Buffer[]): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      size += chunk.length;
      if (size > megabytes * 1e6) throw new SourceError(`the image is over ${megabytes} MB`, true);
      yield chunk;
    }
  }

  async function pass(
    { url = '', method, headers }: IncomingMessage,
    response: ServerResponse,
  ): Promise<void> {
    const [, repository, path = '', kind] = PATH.exec(url) ?? [];
    if (repository !== alias) return void response.writeHead(url === '/v2/' ? 200 : 404).end();
    relay.hasServed = true;
    const upstream = await client(path, {
      method: method === 'HEAD' ? 'HEAD' : 'GET',
      accept: headers.accept ?? '*/*',
    });
    if (upstream.statusCode !== 200) {
      upstream.destroy();
      throw new SourceError(`the registry answered ${upstream.statusCode} for ${path}`);
    }
    const manifest = kind === 'manifests' && method !== 'HEAD' ? await readAtMost(upstream, 4e6) : undefined;
    if (manifest) checkManifest(manifest);
    // Not its digest header: the engine is to work that out from the bytes.
    for (const name of ['content-type', 'content-length'])
      if (upstream.headers[name]) response.setHeader(name, upstream.headers[name]);
    await pipeline(counted(manifest ? [manifest] : upstream), response);
  }

  const server = createServer((request, response) =>
    pass(request, response).catch((error) => {
      relay.refusal ??=
        error instanceof SourceError || error instanceof SandboxError
          ? error
          : new SourceError(messageOf(error));
      if (response.headersSent) response.destroy();
      else response.writeHead(403).end();
    }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const relay: Relay = {
    name: `127.0.0.1:${(server.address() as AddressInfo).port}/${alias}`,
    close: () => server.close().closeAllConnections(),
  };
  return relay;
}
