import { plainHost } from './address-policy.ts';

/** The cage's own address besides loopback. Without one, glibc looks no name up. */
export const OWN_ADDRESS = '198.18.0.1';

/** Above the ports that Linux gives to clients, so the agent keeps every usual one for itself. */
const FIRST_RELAY_PORT = 61_000;
const DAY = 86_400;

export interface PortRelay {
  port: number;
  listensOn: number;
}

export const relaysFor = (ports: number[]): PortRelay[] =>
  ports.map((port, index) => ({ port, listensOn: FIRST_RELAY_PORT + index }));

/**
 * Notes every attempt to leave, hands DNS and the relayed ports to the gateway, and refuses the rest.
 * An entry of a set expires after a day, so the time that it has left tells when it was made.
 */
export function rulesFor(relays: PortRelay[]): string {
  const set = (name: string, type: string): string =>
    `set ${name} { type ${type}; flags dynamic, timeout; timeout ${DAY}s; size 2048; }`;
  const ifOwn = (verdict: string): string =>
    `ip daddr { 127.0.0.0/8, ${OWN_ADDRESS} } ${verdict}; ip6 daddr ::1 ${verdict}`;
  const redirects = relays.flatMap(({ port, listensOn }) =>
    ['ip', 'ip6'].map((family) => `tcp dport ${port} dnat ${family} to ${family} daddr : ${listensOn}`),
  );
  return `table inet cage {
    ${set('flows4', 'ipv4_addr . inet_proto . inet_service')}
    ${set('flows6', 'ipv6_addr . inet_proto . inet_service')}
    ${set('others4', 'ipv4_addr . inet_proto')}
    ${set('others6', 'ipv6_addr . inet_proto')}
    counter unlisted {}
    chain note {
      type filter hook output priority -300
      ${ifOwn('return')}
      tcp flags & (syn | ack) != syn return
      udp sport 53 return
      icmp type != echo-request return
      icmpv6 type != echo-request return
      meta l4proto { tcp, udp } add @flows4 { ip daddr . meta l4proto . th dport counter } return
      meta l4proto { tcp, udp } add @flows6 { ip6 daddr . meta l4proto . th dport counter } return
      meta l4proto != { tcp, udp } add @others4 { ip daddr . meta l4proto counter } return
      meta l4proto != { tcp, udp } add @others6 { ip6 daddr . meta l4proto counter } return
      counter name unlisted
    }
    chain admit {
      type filter hook output priority -150; policy drop
      ${ifOwn('accept')}
      ct state established, related accept
      tcp dport { ${relays.map(({ port }) => port).join(', ')} } accept
      udp dport 53 accept
      meta l4proto tcp reject with tcp reset
      reject
    }
    chain hand_over {
      type nat hook output priority -100
      ${ifOwn('return')}
      ${redirects.join('\n')}
    }
  }\n`;
}

/** Packets that opened, or tried to open, a way to one place. */
export interface Flow {
  address: string;
  protocol: number;
  port?: number;
  count: number;
  /** Of the first, in Unix seconds. */
  t: number;
}

const ELEMENT =
  /([\da-f.:]+) \. (\d+)(?: \. (\d+))? counter packets (\d+) bytes \d+(?: timeout \w+)? expires (\w+)/g;
const SECONDS_IN: Record<string, number> = { d: DAY, h: 3600, m: 60, s: 1, ms: 0.001 };

/** Reads what `nft list ruleset` printed at the time `at`. Its JSON would round the times to seconds. */
export function flowsIn(listing: string, at: number): { flows: Flow[]; unlisted: number } {
  const flows = [...listing.matchAll(ELEMENT)].map(([, address = '', protocol, port, count, left = '']) => {
    const parts = [...left.matchAll(/(\d+)([a-z]+)/g)];
    const seconds = parts.reduce(
      (total, [, amount, unit = '']) => total + Number(amount) * (SECONDS_IN[unit] ?? 0),
      0,
    );
    return {
      address: plainHost(address),
      protocol: Number(protocol),
      port: port === undefined ? undefined : Number(port),
      count: Number(count),
      t: Math.round((at - DAY + seconds) * 1000) / 1000,
    };
  });
  const unlisted = /counter unlisted \{\s*packets (\d+)/.exec(listing)?.[1];
  // A listing in a form that we misread must not pass for an agent that kept quiet.
  if (unlisted === undefined || flows.length !== (listing.match(/counter packets/g) ?? []).length)
    throw new Error("the firewall's records could not be read");
  return { flows, unlisted: Number(unlisted) };
}
