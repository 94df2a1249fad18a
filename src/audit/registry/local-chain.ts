import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import { MantletError } from '../../util/index.ts';
import { DEV_CHAIN_ID, findProgram, keepTail, lastLine } from '../index.ts';
import { devAccount } from './accounts.ts';
import { DEFAULT_TERMS } from './deployments.ts';
import { Registry } from './registry.ts';
import { connectToNode } from './rpc-node.ts';

type Anvil = Awaited<ReturnType<typeof startAnvil>>;

/** Finds the binary itself, because killing the npm package's wrapper would leave it running. */
function findAnvil(): string {
  const { platform, arch } = process;
  const build = `@foundry-rs/anvil-${platform}-${arch === 'x64' ? 'amd64' : arch}`;
  try {
    return createRequire(import.meta.url).resolve(`${build}/bin/anvil${platform === 'win32' ? '.exe' : ''}`);
  } catch {
    const program = findProgram('anvil');
    if (program) return program;
    throw new MantletError('A local chain needs anvil, which is not installed.', {
      hint: 'Run: npm install @foundry-rs/anvil',
    });
  }
}

/** Starts a chain on loopback. Port 0 picks a free port. */
export async function startAnvil(port: number) {
  const flags = ['--host', '127.0.0.1', '--port', `${port}`, '--chain-id', `${DEV_CHAIN_ID}`];
  const child = spawn(findAnvil(), flags, { stdio: ['ignore', 'pipe', 'pipe'] });
  const kill = (): void => void child.kill('SIGKILL');
  process.on('exit', kill);
  const ended = once(child, 'close').finally(() => process.off('exit', kill));
  async function stop(): Promise<void> {
    kill();
    await ended;
  }
  const stderr = keepTail(2000, child.stderr);
  for await (const line of createInterface({ input: child.stdout })) {
    const address = /^Listening on (\S+)/.exec(line)?.[1];
    if (!address) continue;
    // Leaving this loop pauses the stream, and anvil would block once the pipe is full.
    setImmediate(() => child.stdout.resume());
    return { url: `http://${address}`, ended, stop };
  }
  await ended;
  throw new MantletError(`anvil did not start: ${lastLine(stderr())}`, { hint: 'Choose another --port.' });
}

/** Runs `work` on a new local chain, with a registry that has the default terms and anvil's accounts in its roles. */
export async function withLocalRegistry<Result>(
  port: number,
  work: (registry: Registry, chain: Anvil) => Promise<Result>,
): Promise<Result> {
  const chain = await startAnvil(port);
  try {
    const operator = devAccount('operator');
    const registry = await Registry.deploy(await connectToNode(chain.url), operator, {
      terms: { ...DEFAULT_TERMS, treasury: operator.address },
      operator: operator.address,
      arbiter: devAccount('arbiter').address,
    });
    return await work(registry, chain);
  } finally {
    await chain.stop();
  }
}
