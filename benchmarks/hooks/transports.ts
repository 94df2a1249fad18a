// The ways to give a hook an event.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { type OutgoingHttpHeaders, request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { json, text } from 'node:stream/consumers';
import type { PrintedReply } from '../../src/cli/guard/hook/standard-streams.ts';

export type Send = (payload: string) => Promise<PrintedReply>;
export type CommandLine = [string, ...string[]];

/** Variables such as NODE_EXTRA_CA_CERTS slow every start of Node, which would hide a hook's own time. */
export const cleanEnvironment = (home: string): NodeJS.ProcessEnv => ({ PATH: process.env.PATH, HOME: home });

/** One process for each event, as a client runs a command hook. */
export function byProcess([program, ...args]: CommandLine, home: string, cwd: string): Send {
  return async (payload) => {
    const child = spawn(program, args, { cwd, env: cleanEnvironment(home) });
    // `node -e 0` does not read it.
    child.stdin.on('error', () => {}).end(payload);
    const [stdout, stderr, [code]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'close'),
    ]);
    return { stdout, stderr, exitCode: code ?? 1 };
  };
}

/** What a hook's process does, without the process. A server must be running in `stateFolder`. */
export function bySocket(stateFolder: string): Send {
  const name = readdirSync(stateFolder).find((file) => file.endsWith('.sock'));
  if (!name) throw new Error(`No hook server is running in ${stateFolder}.`);
  return (payload) => {
    const socket = connect(join(stateFolder, name));
    socket.write(`claude-code ${Buffer.byteLength(payload)}\n${payload}`);
    return json(socket) as Promise<PrintedReply>;
  };
}

/** The connection is kept between events, as a client keeps it. */
export function byHttp(url: string, headers: OutgoingHttpHeaders = {}): Send {
  return async (payload) => {
    const [response] = await once(request(url, { method: 'POST', headers }).end(payload), 'response');
    return { stdout: await text(response), stderr: '', exitCode: response.statusCode === 200 ? 0 : 2 };
  };
}

/** The hook server is the process that runs in the state folder. */
export function serverIn(stateFolder: string): { pid: number; megabytes(field: 'VmRSS' | 'VmHWM'): number } {
  const pid = readdirSync('/proc').find((name) => {
    try {
      return readlinkSync(`/proc/${name}/cwd`) === stateFolder;
    } catch {
      return false;
    }
  });
  if (!pid) throw new Error(`No hook server is running in ${stateFolder}.`);
  const status = (): string => readFileSync(`/proc/${pid}/status`, 'utf8');
  return {
    pid: Number(pid),
    megabytes: (field) => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status())?.[1]) / 1024,
  };
}
