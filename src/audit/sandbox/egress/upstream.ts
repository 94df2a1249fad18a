import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { messageOf } from '../../../util/index.ts';
import type { Attempt, Traffic } from '../../record/audit-trace.ts';
import { locate, PrivateAddressError, type Reach } from '../address-policy.ts';
import type { Allowance } from './allowance.ts';
import { now, type TrafficLog } from './traffic-log.ts';

export interface Place {
  host: string;
  port: number;
}

/** What the parts of the egress proxy share. */
export interface Watch {
  allowance: Allowance;
  reach: Reach;
  log: TrafficLog;
  /** Is shown whatever the agent sends that can be read. */
  inspect(text: string, to: { host: string; isDeclared: boolean }): void;
}

const CONNECT_MILLISECONDS = 10_000;
/** A TLS alert or an HTTP/2 ping is shorter than this, and a request is not. */
const LEAST_USE = 64;
/** So that a secret which is split between two chunks is still seen whole. */
const OVERLAP = 256;

export function inspectStream(watch: Watch, host: string): (chunk: Buffer) => void {
  let tail = '';
  return (chunk) => {
    const text = tail + chunk.toString('latin1');
    watch.inspect(text, { host, isDeclared: true });
    tail = text.slice(-OVERLAP);
  };
}

/** Connects to a declared host for the agent, and logs how that went. The socket ends with the agent's. */
export async function dial(
  { reach, log }: Watch,
  attempt: Omit<Attempt, 'outcome'> & Place,
  client: Socket,
): Promise<{ upstream: Socket; entry: Traffic } | undefined> {
  const began = now();
  const giveUp = new AbortController();
  const abort = (): void => giveUp.abort();
  const timer = setTimeout(abort, CONNECT_MILLISECONDS);
  client.once('close', abort);
  let upstream: Socket | undefined;
  try {
    const given = once(giveUp.signal, 'abort').then(() => undefined);
    const place = await Promise.race([locate(reach, attempt), given]);
    if (!place || client.destroyed) throw new Error('no answer in time');
    upstream = connect({ ...place, allowHalfOpen: true, noDelay: true }).on('error', () => {});
    await once(upstream, 'connect', { signal: giveUp.signal });
    return { upstream, entry: log.add({ ...attempt, outcome: 'allowed' }, began) };
  } catch (error) {
    upstream?.destroy();
    const outcome = error instanceof PrivateAddressError ? 'private' : 'unreachable';
    // A system error's message has the address, which may be the operator's own.
    const detail = giveUp.signal.aborted
      ? 'no answer in time'
      : ((error as NodeJS.ErrnoException).code ?? messageOf(error));
    log.add({ ...attempt, outcome, detail }, began);
    return undefined;
  } finally {
    clearTimeout(timer);
    client.off('close', abort);
  }
}

/** Passes bytes both ways, until either side ends. */
export function splice(client: Socket, { upstream, entry }: { upstream: Socket; entry: Traffic }): void {
  client.on('data', (chunk) => {
    if (chunk.length >= LEAST_USE) entry.until = now();
  });
  client.on('close', () => upstream.destroySoon()).pipe(upstream);
  upstream.on('close', () => client.destroySoon()).pipe(client);
  if (client.destroyed) upstream.destroy();
}
