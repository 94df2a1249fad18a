import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { until } from './ports.ts';

function read(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

/** Whether a process is running. One that has ended and is not yet collected has no command line. */
export const isRunning = (pid) => read(pid, 'cmdline') !== '';

/** The workers that a test's server has started. Only Linux can tell. */
function workersOf({ child }) {
  return readdirSync('/proc')
    .filter((pid) => /^\d+$/.test(pid) && read(pid, 'status').includes(`\nPPid:\t${child.pid}\n`))
    .map((pid) => ({ pid: Number(pid), kind: /serve-worker\.mjs\0(\w+)/.exec(read(pid, 'cmdline'))?.[1] }))
    .filter(({ kind }) => kind);
}

export const kindsOf = (server) =>
  workersOf(server)
    .map(({ kind }) => kind)
    .sort();

export const workerOf = async (server, kind) =>
  (await until(() => workersOf(server).find((worker) => worker.kind === kind))).pid;

/** Runs `work` while every worker is stopped, as if it were busy without end. */
export async function whileWorkersAreBusy(server, work) {
  const workers = workersOf(server);
  for (const { pid } of workers) process.kill(pid, 'SIGSTOP');
  try {
    return await work();
  } finally {
    for (const { pid } of workers) if (isRunning(pid)) process.kill(pid, 'SIGCONT');
  }
}

/** The loopback port on which a process listens. */
export function portOf(pid) {
  const sockets = readdirSync(`/proc/${pid}/fd`).map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`));
  const rows = read(pid, 'net/tcp')
    .split('\n')
    .map((line) => line.trim().split(/\s+/));
  const [, address] = rows.find((row) => row[3] === '0A' && sockets.includes(`socket:[${row[9]}]`));
  return Number.parseInt(address.split(':')[1], 16);
}
