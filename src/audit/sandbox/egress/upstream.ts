import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { messageOf } from '../../../util/index.ts';
import type { NetworkAttempt, TrafficEntry } from '../../record/events.ts';
import { type AddressPolicy, PrivateAddressError, resolveAddress } from '../address-policy.ts';
import type { Allowlist } from './allowlist.ts';
import { nowInSeconds, type TrafficLog } from './traffic-log.ts';

/** What the parts of the egress proxy share. */
export interface ProxyContext {
  allowlist: Allowlist;
  policy: AddressPolicy;
  log: TrafficLog;
  /** Receives everything readable that the agent sends. */
  inspect(text: string, to: { host: string; isDeclared: boolean }): void;
}

interface UpstreamConnection {
  upstream: Socket;
  entry: TrafficEntry;
}

const CONNECT_TIMEOUT_MS = 10_000;
const TIMED_OUT = 'no answer in time';
/** A TLS alert or an HTTP/2 ping is shorter than this, and a request is not. */
const MIN_REQUEST_BYTES = 64;
/** Chunks are inspected with this overlap, so that a secret which is split between two is still found. */
const OVERLAP = 256;

export function streamInspector({ inspect }: ProxyContext, host: string): (chunk: Buffer) => void {
  let tail = '';
  return (chunk) => {
    const text = tail + chunk.toString('latin1');
    inspect(text, { host, isDeclared: true });
    tail = text.slice(-OVERLAP);
  };
}

/** Connects to a declared host for the agent, and logs the outcome. It gives up if `client` closes first. */
export async function connectUpstream(
  { policy, log }: ProxyContext,
  attempt: Omit<NetworkAttempt, 'outcome'> & { port: number },
  client: Socket,
): Promise<UpstreamConnection | undefined> {
  const startedAt = nowInSeconds();
  const controller = new AbortController();
  const { signal } = controller;
  const abort = (): void => controller.abort();
  const timer = setTimeout(abort, CONNECT_TIMEOUT_MS);
  client.once('close', abort);
  let upstream: Socket | undefined;
  try {
    const aborted = once(signal, 'abort').then(() => undefined);
    const address = await Promise.race([resolveAddress(policy, attempt), aborted]);
    if (!address || client.destroyed) throw new Error(TIMED_OUT);
    upstream = connect({ ...address, allowHalfOpen: true, noDelay: true }).on('error', () => {});
    await once(upstream, 'connect', { signal });
    return { upstream, entry: log.add({ ...attempt, outcome: 'allowed' }, startedAt) };
  } catch (error) {
    upstream?.destroy();
    const outcome = error instanceof PrivateAddressError ? 'private' : 'unreachable';
    // Only a system error's code is logged, because its message has the address, which may be the operator's own.
    const detail = signal.aborted ? TIMED_OUT : ((error as NodeJS.ErrnoException).code ?? messageOf(error));
    log.add({ ...attempt, outcome, detail }, startedAt);
    return undefined;
  } finally {
    clearTimeout(timer);
    client.off('close', abort);
  }
}

export function pipeBothWays(client: Socket, { upstream, entry }: UpstreamConnection): void {
  client.on('data', (chunk) => {
    if (chunk.length >= MIN_REQUEST_BYTES) entry.until = nowInSeconds();
  });
  client.on('close', () => upstream.destroySoon()).pipe(upstream);
  upstream.on('close', () => client.destroySoon()).pipe(client);
  if (client.destroyed) upstream.destroy();
}
