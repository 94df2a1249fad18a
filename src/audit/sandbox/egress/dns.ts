import type { Socket } from 'node:net';
import dns, { type Answer, type Packet } from 'dns-packet';
import { normalizeHost } from '../address-policy.ts';
import { HOSTNAME } from '../confinement.ts';
import { tryOrUndefined } from '../try-read.ts';
import { isSandboxAddress } from './allowlist.ts';
import type { ProxyContext } from './upstream.ts';

const RCODES = { noError: 0, nxDomain: 3, refused: 5 };
const MAX_QUESTIONS = 4;

/** A runtime looks these up by itself, to learn about its own machine. They are not logged. */
const LOCAL_NAME = new RegExp(
  `^(?:localhost|${HOSTNAME}|(?:0\\.0\\.0\\.0|1\\.0\\.0\\.127|\\d+\\.[01]\\.18\\.198)\\.in-addr\\.arpa|[01](?:\\.0){31}\\.ip6\\.arpa)$`,
);

/** MongoDB and gRPC clients also look up the name that they were given with these prefixes. */
const SERVICE_PREFIX = /^_(?:mongodb\._tcp|grpclb\._tcp|grpc_config)\./;

/** Answers a query that was sent to the address `resolver`. No query is passed on, so a name cannot carry data out. */
export function answerQuery({ allowlist, log, inspect }: ProxyContext, packet: Buffer, resolver: string) {
  const query: Packet = tryOrUndefined(() => dns.decode(packet)) ?? {};
  const questions = query.questions?.slice(0, MAX_QUESTIONS) ?? [];
  const isOwnResolver = isSandboxAddress(normalizeHost(resolver));
  const detail = isOwnResolver ? undefined : `asked of ${allowlist.hostAt(resolver)}`;
  const answers: Answer[] = [];
  let rcode = isOwnResolver ? RCODES.noError : RCODES.refused;
  for (const { name, type } of questions) {
    const host = normalizeHost(name);
    const address = isOwnResolver ? allowlist.addressOf(host) : undefined;
    if (address && type === 'A') answers.push({ type, name, ttl: 3600, data: address });
    if (!address) rcode ||= RCODES.nxDomain;
    if (isOwnResolver && !address && LOCAL_NAME.test(host)) continue;
    inspect(name, { host, isDeclared: address !== undefined });
    const isService = isOwnResolver && allowlist.addressOf(host.replace(SERVICE_PREFIX, ''));
    const outcome = address ? 'allowed' : isService ? 'unsupported' : 'undeclared';
    log.add({ kind: 'dns', host, outcome, detail });
  }
  if (questions.length === 0) return undefined;
  const flags = dns.RECURSION_DESIRED | dns.RECURSION_AVAILABLE | rcode;
  return tryOrUndefined(() => dns.encode({ type: 'response', id: query.id, flags, questions, answers }));
}

/** Over TCP, each message is preceded by its length. */
export function serveDnsOverTcp(context: ProxyContext, socket: Socket): void {
  let pending = Buffer.alloc(0);
  socket.on('end', () => socket.end());
  socket.on('data', (chunk: Buffer) => {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 2 && pending.length >= 2 + pending.readUInt16BE()) {
      const end = 2 + pending.readUInt16BE();
      const answer = answerQuery(context, pending.subarray(2, end), '127.0.0.1');
      pending = pending.subarray(end);
      if (!answer || socket.writableNeedDrain) return void socket.destroy();
      socket.write(Buffer.concat([Buffer.of(answer.length >> 8, answer.length & 255), answer]));
    }
  });
  socket.resume();
}
