import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import { MantletError } from '../../util/index.ts';
import { findProgram, lastLine } from '../index.ts';
import { DEV_CHAIN_ID } from './rpc-node.ts';

/** The npm package's own wrapper would stand between us and the process. */
function anvilProgram(): string {
  const build = `@foundry-rs/anvil-${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
  try {
    return createRequire(import.meta.url).resolve(
      `${build}/bin/anvil${process.platform === 'win32' ? '.exe' : ''}`,
    );
  } catch {
    const program = findProgram('anvil');
    if (program) return program;
    throw new MantletError('A local chain needs anvil, which is not installed.', {
      hint: 'Run: npm install @foundry-rs/anvil',
    });
  }
}

export interface LocalChain {
  url: string;
  ended: Promise<unknown>;
  stop(): Promise<void>;
}

/** On loopback. Port 0 picks a free one. */
export async function startAnvil(port: number): Promise<LocalChain> {
  const flags = ['--host', '127.0.0.1', '--port', `${port}`, '--chain-id', `${DEV_CHAIN_ID}`];
  const child = spawn(anvilProgram(), flags, { stdio: ['ignore', 'pipe', 'pipe'] });
  const kill = (): void => void child.kill('SIGKILL');
  process.on('exit', kill);
  const ended = once(child, 'close').finally(() => process.off('exit', kill));
  let errors = '';
  child.stderr.on('data', (text) => (errors = (errors + text).slice(-2000)));
  for await (const line of createInterface({ input: child.stdout })) {
    const address = /^Listening on (\S+)/.exec(line)?.[1];
    if (!address) continue;
    // After this loop has let go of the stream.
    setImmediate(() => child.stdout.resume());
    return {
      url: `http://${address}`,
      ended,
      async stop() {
        kill();
        await ended;
      },
    };
  }
  await ended;
  throw new MantletError(`anvil did not start: ${lastLine(errors)}`, {
    hint: 'Choose another port with --port.',
  });
}
