import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { scratchFolder } from '../../support/scratch.ts';

function tarballOf(name: string): Buffer {
  const cwd = scratchFolder({ 'package/package.json': { name, version: '1.0.0' } });
  return execFileSync('tar', ['-cz', 'package'], { cwd });
}

/** Stands for every other host, and records what it receives. Under /npm, it is a registry of empty packages. */
export async function mockHost() {
  const received: { host?: string; url?: string; body: string }[] = [];
  const server = createServer(async (request, response) => {
    const { url = '', headers } = request;
    received.push({ host: headers.host, url, body: await text(request) });
    const [, name, isTarball] = /^\/npm\/([\w-]+)(\.tgz)?$/.exec(url) ?? [];
    if (!name) return response.end('ok\n');
    if (isTarball) return response.end(tarballOf(name));
    const latest = { name, version: '1.0.0', dist: { tarball: `http://${headers.host}${url}.tgz` } };
    response.end(JSON.stringify({ name, 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': latest } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const address = `127.0.0.1:${server.address().port}`;
  return {
    received,
    /** The files in HOME that send curl and npm here. */
    settings: {
      '.curlrc': `connect-to = "::${address}"\n`,
      '.npmrc': `registry=http://${address}/npm/\naudit=false\nfund=false\nupdate-notifier=false\n`,
    },
  };
}
