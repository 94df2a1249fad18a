import { once } from 'node:events';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { onTestFinished } from 'vitest';
import { MCP_DEFAULTS } from '../../src/config/index.ts';
import { createPureGuard } from '../../src/guard/index.ts';
import { McpProxy } from '../../src/integrations/mcp/index.ts';
import { fixedPolicy, openSessionService } from '../../src/sessions/index.ts';
import { openStore, secretFile } from '../../src/store/index.ts';

/** Starts a proxy in this process, with its state in `folder`, and returns the client's ends of its streams. */
export async function runProxy(folder: string, servers, { policy = {}, settings = {} } = {}) {
  const home = join(folder, '.mantlet');
  const store = await openStore(home);
  const guard = createPureGuard({ policy });
  const service = await openSessionService(
    { policy: fixedPolicy(guard), store, key: secretFile(home, 'key'), log() {} },
    undefined,
  );
  const [input, output] = [new PassThrough(), new PassThrough()];
  const proxy = new McpProxy({
    service,
    servers,
    settings: { ...MCP_DEFAULTS, ...settings },
    folder,
    instanceId: 'only',
    input,
    output,
    approveCommand: (id) => `mantlet approvals approve ${id}`,
  });
  const stop = new AbortController();
  const running = proxy.run(once(stop.signal, 'abort').then(() => undefined));
  onTestFinished(async () => {
    stop.abort();
    await running;
    await store.close();
  });
  return { input, output };
}
