// Runs a user's JavaScript or TypeScript policy. src/bench/defenses/policy-process.ts describes the protocol.
import { writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { createJiti } from 'jiti';

const [file, name] = process.argv.slice(2);
const reply = (message) => writeSync(3, `${JSON.stringify(message)}\n`);
const describe = (error) => (error instanceof Error ? `${error.name}: ${error.message}` : String(error));

async function load() {
  const module = await createJiti(import.meta.url, { fsCache: false }).import(file);
  const policy = module[name] ?? (name === 'policy' ? (module.default ?? module) : undefined);
  if (typeof policy !== 'function') throw new Error(`it exports no function named ${name}`);
  return policy;
}

// Ctrl-C is for Mantlet, which ends this process by closing its input.
process.on('SIGINT', () => {});
try {
  const policy = await load();
  reply({ result: 'ready' });
  for await (const line of createInterface({ input: process.stdin })) {
    try {
      reply({ result: (await policy(...JSON.parse(line))) ?? null });
    } catch (error) {
      reply({ error: describe(error) });
    }
  }
} catch (error) {
  reply({ error: describe(error) });
}
process.exit();
