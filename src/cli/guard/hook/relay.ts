import type { Socket } from 'node:net';
import { exitWithReply, type PrintedReply, readEvent } from './standard-streams.ts';

// A command hook starts a process for every event, so this file passes the event to the hook server and loads nothing
// else. Importing a built-in module would load all of its lazy parts.
const net = process.getBuiltinModule('node:net');
const path = process.getBuiltinModule('node:path');

export const HOOK_CLIENTS = ['claude-code', 'codex', 'gemini', 'copilot', 'opencode', 'cursor'] as const;

/** Less than the limit that `hook install` gives a client, which would let the call run. */
const TIMEOUT_MS = 25_000;
export const timeLeft = (): number => Math.max(0, TIMEOUT_MS - process.uptime() * 1000);

const MAX_SOCKET_PATH_BYTES = 100;

export interface ServerAddress {
  home: string;
  /** The socket's name in `home`, or on Windows that of a named pipe. */
  socket: string;
}

/** Not `.mantlet` in the working folder, which a cloned repository could supply. */
export function defaultHookHome(): string {
  return path.join(process.getBuiltinModule('node:os').homedir(), '.mantlet');
}

function flagValue(args: string[], flag: string): string | undefined {
  const index = args.findLastIndex((arg) => arg === flag || arg.startsWith(`${flag}=`));
  return index < 0 ? undefined : args[index]?.slice(flag.length + 1) || args[index + 1];
}

/** FNV-1a, since loading `node:crypto` takes milliseconds. */
function shortHash(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++)
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x1000193);
  return (hash >>> 0).toString(16);
}

/** Hooks share a server if they have the same version and settings. `args` are the hook's flags. */
export function serverAddress(version: string, args: string[]): ServerAddress {
  const environment = args.includes('--ignore-environment') ? {} : process.env;
  const home = path.resolve(flagValue(args, '--home') ?? (environment.MANTLET_HOME || defaultHookHome()));
  const config = flagValue(args, '--config');
  const { MANTLET_MODE, MANTLET_DATABASE_URL } = environment;
  const settings = [version, home, args, config && path.resolve(config), MANTLET_MODE, MANTLET_DATABASE_URL];
  const name = `hook-${shortHash(JSON.stringify(settings))}.sock`;
  return { home, socket: process.platform === 'win32' ? `\\\\.\\pipe\\mantlet-${name}` : name };
}

/** A socket's path is limited to about 100 bytes, so a longer one is opened from inside its folder. */
export function connectTo({ home, socket }: ServerAddress): Socket {
  if (process.platform === 'win32') return net.connect(socket);
  const fullPath = path.join(home, socket);
  if (Buffer.byteLength(fullPath) <= MAX_SOCKET_PATH_BYTES) return net.connect(fullPath);
  const folder = process.cwd();
  process.chdir(home);
  try {
    return net.connect(socket);
  } finally {
    process.chdir(folder);
  }
}

/** Rejects if no server answers in time. */
export async function askServer(address: ServerAddress, client: string): Promise<PrintedReply> {
  const chunks: Buffer[] = [];
  await new Promise((resolve, reject) => {
    const socket = connectTo(address);
    async function send(): Promise<void> {
      const event = await readEvent();
      socket.write(Buffer.concat([Buffer.from(`${client} ${event.length}\n`), event]));
    }
    setTimeout(() => socket.destroy(new Error('timeout')), timeLeft()).unref();
    // A mistyped flag names no server, and must be reported without waiting for input.
    socket.on('connect', () => send().catch((error) => socket.destroy(error)));
    socket.on('data', (chunk) => chunks.push(chunk));
    socket.on('end', resolve).on('error', reject);
  });
  return JSON.parse(Buffer.concat(chunks).toString());
}

/** Answers `mantlet hook CLIENT` through a running server, and exits. It returns if the whole command must run. */
export async function relayEvent(version: string, [client = '', ...args]: string[]): Promise<void> {
  if (!(HOOK_CLIENTS as readonly string[]).includes(client)) return;
  try {
    await exitWithReply(await askServer(serverAddress(version, args), client));
  } catch {
    // The whole command starts a server, or says what is wrong.
  }
}
