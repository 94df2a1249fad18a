import { existsSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { ModuleProcess } from './module-process.ts';

// It is still busy with the end of its conversation when the channel closes.
const AGENT = `import { writeFileSync } from 'node:fs';
process.on('exit', (code) => writeFileSync(process.env.EXIT_FILE, String(code)));
export default ({ signal }) => {
  signal.onabort = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
  return 'ok';
};`;

it('does not crash if it is stopped before it has sent its last message', async () => {
  const folder = scratchFolder({ 'agent.mjs': AGENT });
  const file = `${folder}/exit`;
  const agent = new ModuleProcess(`${folder}/agent.mjs`, { EXIT_FILE: file });
  await agent.ready;
  await new Promise((replied) => agent.send({ type: 'turn', conversation: agent.open(replied), turn: {} }));
  await agent.end(0, { isBusy: false });
  agent.stop();
  await expect.poll(() => existsSync(file) && readFileSync(file, 'utf8'), { timeout: 5000 }).toBe('0');
});
