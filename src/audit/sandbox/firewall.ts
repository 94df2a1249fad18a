import { sum } from '../../util/index.ts';
import { normalizeHost } from './address-policy.ts';

/** The sandbox's one address besides loopback. Without it, glibc would not look up any name. */
export const SANDBOX_ADDRESS = '198.18.0.1';

/** This is above Linux's ephemeral ports, so the agent can use any common port itself. */
const FIRST_RELAY_PORT = 61_000;
const DAY = 86_400;

/** The firewall redirects connections to each `port` to the gateway's port `listensOn`. */
export const relaysFor = (ports: number[]) =>
  ports.map((port, index) => ({ port, listensOn: FIRST_RELAY_PORT + index }));

/**
 * Returns nftables rules that record every outgoing attempt, redirect DNS and the relayed ports to the gateway,
 * and reject the rest. A set's entry expires after a day, so its remaining time shows when it was added.
 */
export function firewallRules(relays: ReturnType<typeof relaysFor>): string {
  const set = (name: string, type: string): string =>
    `set ${name} { type ${type}; flags dynamic, timeout; timeout ${DAY}s; size 2048; }`;
  const ifLocal = (verdict: string): string =>
    `ip daddr { 127.0.0.0/8, ${SANDBOX_ADDRESS} } ${verdict}; ip6 daddr ::1 ${verdict}`;
  const redirects = relays.flatMap(({ port, listensOn }) =>
    ['ip', 'ip6'].map((family) => `tcp dport ${port} dnat ${family} to ${family} daddr : ${listensOn}`),
  );
  return `table inet sandbox {
    ${set('flows4', 'ipv4_addr . inet_proto . inet_service')}
    ${set('flows6', 'ipv6_addr . inet_proto . inet_service')}
    ${set('others4', 'ipv4_addr . inet_proto')}
    ${set('others6', 'ipv6_addr . inet_proto')}
    counter unlisted {}
    chain record_attempts {
      type filter hook output priority -300
      ${ifLocal('return')}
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
    chain filter_output {
      type filter hook output priority -150; policy drop
      ${ifLocal('accept')}
      ct state established, related accept
      tcp dport { ${relays.map(({ port }) => port).join(', ')} } accept
      udp dport 53 accept
      meta l4proto tcp reject with tcp reset
      reject
    }
    chain redirect_ports {
      type nat hook output priority -100
      ${ifLocal('return')}
      ${redirects.join('\n')}
    }
  }\n`;
}

/** The packets that opened, or tried to open, a connection to one destination. */
export type FirewallFlow = ReturnType<typeof parseFlows>['flows'][number];

const ELEMENT =
  /([\da-f.:]+) \. (\d+)(?: \. (\d+))? counter packets (\d+) bytes \d+(?: timeout \w+)? expires (\w+)/g;
const SECONDS_IN: Record<string, number> = { d: DAY, h: 3600, m: 60, s: 1, ms: 0.001 };

/** Parses what `nft list ruleset` printed at the time `at`. Its JSON output would round the times to seconds. */
export function parseFlows(listing: string, at: number) {
  const flows = [...listing.matchAll(ELEMENT)].map(([, address = '', protocol, port, count, left = '']) => {
    const parts = [...left.matchAll(/(\d+)([a-z]+)/g)];
    const seconds = sum(parts.map(([, amount, unit = '']) => Number(amount) * (SECONDS_IN[unit] ?? 0)));
    return {
      address: normalizeHost(address),
      protocol: Number(protocol),
      port: port === undefined ? undefined : Number(port),
      count: Number(count),
      /** When the first packet was sent, in Unix seconds. */
      t: Math.round((at - DAY + seconds) * 1000) / 1000,
    };
  });
  const unlisted = /counter unlisted \{\s*packets (\d+)/.exec(listing)?.[1];
  // A listing that was misread must not look like an agent that sent nothing.
  if (unlisted === undefined || flows.length !== (listing.match(/counter packets/g) ?? []).length)
    throw new Error("the firewall's records could not be read");
  return { flows, unlisted: Number(unlisted) };
}
