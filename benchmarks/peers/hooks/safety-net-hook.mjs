// Runs cc-safety-net's own hook on each line of standard input, without a process for each. Its library entry checks
// only shell commands. The arguments are the hook's script, and then that script's own.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import { compileFunction } from 'node:vm';

const [script] = process.argv.splice(2, 1);
const runHook = compileFunction(readFileSync(script, 'utf8'), ['require', 'console']);

for await (const payload of createInterface({ input: process.stdin })) {
  const reply = { stdout: '', stderr: '', exitCode: 0 };
  const stdin = Readable.from([Buffer.from(payload)]);
  Object.defineProperty(process, 'stdin', { value: stdin, configurable: true });
  runHook(createRequire(script), {
    log: (line) => (reply.stdout += line),
    error: (line) => (reply.stderr += line),
  });
  // Once it has its input, the hook waits for nothing else.
  await finished(stdin);
  await setImmediate();
  console.log(JSON.stringify(reply));
}
