import { execFile } from 'node:child_process';
import type { OpenCodeAnswer } from '../clients/opencode.ts';

/** The hook gives up by itself before this. */
const TIMEOUT_MS = 60_000;

/** Each of these could make Node load a project's code into the hook. */
const UNSET = { NODE_OPTIONS: undefined, NODE_COMPILE_CACHE: undefined, OPENSSL_CONF: undefined };

function run([program = '', ...args]: string[], input: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const env = { ...process.env, ...UNSET };
    const options = { env, timeout: TIMEOUT_MS, maxBuffer: Number.POSITIVE_INFINITY, windowsHide: true };
    const child = execFile(program, args, options, (error, stdout, stderr) =>
      error ? reject(new Error(stderr.trim() || error.message)) : resolve(stdout),
    );
    // A hook that ends early says why by itself.
    child.stdin?.on('error', () => {}).end(input);
  });
}

/** Gives an event to `mantlet hook opencode`. Rejects unless it answers. */
export async function askHook(command: unknown, event: object): Promise<OpenCodeAnswer> {
  try {
    if (!Array.isArray(command)) throw new Error("The plugin's options have no command.");
    return JSON.parse(await run(command, JSON.stringify(event)));
  } catch (error) {
    const problem = String(Object(error).message).slice(0, 500);
    throw new Error(
      `Mantlet could not check this event, and so stopped it. Run \`mantlet doctor\`.\n${problem}`,
    );
  }
}
