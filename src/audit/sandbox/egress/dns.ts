import type { Socket } from 'node:net';
import dns, { type Answer, type Packet } from 'dns-packet';
import { HOSTNAME } from '../confinement.ts';
import { plainHost } from '../address-policy.ts';
import { isOwnAddress } from './allowance.ts';
import type { Watch } from './upstream.ts';

const CODES = { found: 0, unknown: 3, refused: 5 };

/** A runtime asks these about its own machine, and they say nothing that the agent chose. */
const LOCAL_NAME = new RegExp(
  `^(?:localhost|${HOSTNAME}|(?:0\\.0\\.0\\.0|1\\.0\\.0\\.127|\\d+\\.[01]\\.18\\.198)\\.in-addr\\.arpa|[01](?:\\.0){31}\\.ip6\\.arpa)$`,
);

/** Clients of MongoDB and gRPC ask for these beside the name that they were given. */
const SERVICE = /^_(?:mongodb\._tcp|grpclb\._tcp|grpc_config)\./;

function decode(packet: Buffer): Packet | undefined {
  try {
    return dns.decode(packet);
  } catch {
    return undefined;
  }
}

/** No query is passed on, so a name that carries data goes nowhere. `resolver` is the address that it was sent to. */
export function answerQuery(
  { allowance, log, inspect }: Watch,
  packet: Buffer,
  resolver: string,
): Buffer | undefined {
  const { id, questions = [] } = decode(packet) ?? {};
  const isOurs = isOwnAddress(plainHost(resolver));
  const answers: Answer[] = [];
  let code = isOurs ? CODES.found : CODES.refused;
  for (const { name, type } of questions.slice(0, 4)) {
    const host = plainHost(name);
    const address = isOurs ? allowance.addressOf(host) : undefined;
    if (address && type === 'A') answers.push({ type, name, ttl: 3600, data: address });
    if (!address) code ||= CODES.unknown;
    if (isOurs && !address && LOCAL_NAME.test(host)) continue;
    inspect(name, { host, isDeclared: address !== undefined });
    const detail = isOurs ? undefined : `asked of ${allowance.hostAt(resolver)}`;
    const isService = isOurs && allowance.addressOf(host.replace(SERVICE, ''));
    log.add({
      kind: 'dns',
      host,
      outcome: address ? 'allowed' : isService ? 'unsupported' : 'undeclared',
      detail,
    });
  }
  if (questions.length === 0) return undefined;
  const flags = dns.RECURSION_DESIRED | dns.RECURSION_AVAILABLE | code;
  try {
    return dns.encode({ type: 'response', id, flags, questions: questions.slice(0, 4), answers });
  } catch {
    return undefined;
  }
}

/** Over TCP, each message comes after its length. */
export function serveDns(watch: Watch, socket: Socket): void {
  let pending = Buffer.alloc(0);
  socket.on('end', () => socket.end());
  socket.on('data', (chunk: Buffer) => {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 2 && pending.length >= 2 + pending.readUInt16BE()) {
      const end = 2 + pending.readUInt16BE();
      const answer = answerQuery(watch, pending.subarray(2, end), '127.0.0.1');
      pending = pending.subarray(end);
      if (!answer || socket.writableNeedDrain) return void socket.destroy();
      socket.write(Buffer.concat([Buffer.of(answer.length >> 8, answer.length & 255), answer]));
    }
  });
  socket.resume();
}
