import { isIP } from 'node:net';
import { distinct } from '../../../util/index.ts';
import type { AgentManifest } from '../../record/audit-trace.ts';
import { OWN_ADDRESS } from '../firewall.ts';
import { placeOf, plainHost } from '../address-policy.ts';

const WEB_PORTS = [80, 443];

export interface Declared {
  host: string;
  ports: number[];
  /** Other protocols than HTTP and TLS may be spoken to it. */
  isOpaque: boolean;
}

/** An entry of a manifest: `host`, `host:port`, or an HTTP or WebSocket address. */
export function parseDeclared(entry: string): Declared | undefined {
  const hasScheme = entry.includes('://');
  // A scheme that has no usual port keeps `:80`.
  const written = hasScheme ? undefined : /:(\d+)$/.exec(isIP(entry) ? '' : entry)?.[1];
  const url = URL.parse(hasScheme ? entry : `http://${isIP(entry) === 6 ? `[${entry}]` : entry}`);
  if (!url || !/^(?:http|ws)s?:$/.test(url.protocol) || url.port === '0') return undefined;
  const { host, port } = placeOf(url);
  const isPlain = hasScheme || url.href === `${url.origin}/`;
  if (!isPlain || !(isIP(host) || /^(?:[\w-]{1,63}\.){0,30}[\w-]{1,63}$/.test(host))) return undefined;
  if (!hasScheme && written === undefined) return { host, ports: WEB_PORTS, isOpaque: false };
  return { host, ports: [port], isOpaque: !hasScheme && !WEB_PORTS.includes(port) };
}

export const isOwnAddress = (address: string): boolean =>
  address === OWN_ADDRESS || address === '::1' || (isIP(address) === 4 && address.startsWith('127.'));

/** What a manifest lets an agent reach. Each name has an address of its own in the cage. */
export class Allowance {
  private readonly declared: Declared[];
  private readonly addresses: Map<string, string>;

  constructor({ allowed_hosts, allowed_rpc_endpoints }: Omit<AgentManifest, 'agent_name' | 'image'>) {
    this.declared = [...allowed_hosts, ...allowed_rpc_endpoints].flatMap((each) => parseDeclared(each) ?? []);
    const names = this.hosts.filter((host) => !isIP(host));
    this.addresses = new Map(names.map((name, index) => [name, `198.18.1.${index + 1}`]));
  }

  get hosts(): string[] {
    return distinct(this.declared.map(({ host }) => host));
  }

  /** The web's ports are among them even if undeclared, so that a request to a raw address can be read. */
  get relayedPorts(): number[] {
    return distinct([...WEB_PORTS, ...this.declared.flatMap(({ ports }) => ports)]);
  }

  addressOf(name: string): string | undefined {
    return this.addresses.get(name);
  }

  /** The declared name behind an address of the cage, or else the address. */
  hostAt(address: string): string {
    const plain = plainHost(address);
    return [...this.addresses].find(([, each]) => each === plain)?.[0] ?? plain;
  }

  allows({ host, port }: { host: string; port?: number }): boolean {
    return this.declared.some((each) => each.host === host && each.ports.includes(port ?? 0));
  }

  allowsOpaque({ host, port }: { host: string; port: number }): boolean {
    return this.declared.some((each) => each.isOpaque && each.host === host && each.ports.includes(port));
  }
}
