import { isIP } from 'node:net';
import { distinct } from '../../../util/index.ts';
import type { AgentManifest } from '../../record/events.ts';
import { type HostAndPort, hostAndPortOf, normalizeHost } from '../address-policy.ts';
import { SANDBOX_ADDRESS } from '../firewall.ts';

const WEB_PORTS = [80, 443];

interface AllowlistEntry {
  host: string;
  ports: number[];
  /** Protocols other than HTTP and TLS are allowed too. */
  isRawTcp: boolean;
}

/** Parses an entry of a manifest: `host`, `host:port`, or an HTTP or WebSocket URL. */
export function parseAllowlistEntry(entry: string): AllowlistEntry | undefined {
  const hasScheme = entry.includes('://');
  const url = URL.parse(hasScheme ? entry : `http://${isIP(entry) === 6 ? `[${entry}]` : entry}`);
  if (!url || !/^(?:http|ws)s?:$/.test(url.protocol) || url.port === '0') return undefined;
  const { host, port } = hostAndPortOf(url);
  if (!hasScheme && url.href !== `${url.origin}/`) return undefined;
  if (!isIP(host) && !/^(?:[\w-]{1,63}\.){0,30}[\w-]{1,63}$/.test(host)) return undefined;
  // The parsed URL drops `:80`, so only the text shows whether a port was written.
  const isBareHost = !hasScheme && (isIP(entry) || !/:\d+$/.test(entry));
  if (isBareHost) return { host, ports: WEB_PORTS, isRawTcp: false };
  return { host, ports: [port], isRawTcp: !hasScheme && !WEB_PORTS.includes(port) };
}

export const isSandboxAddress = (address: string): boolean =>
  address === SANDBOX_ADDRESS || address === '::1' || (isIP(address) === 4 && address.startsWith('127.'));

/** The hosts and ports that a manifest declares. Inside the sandbox, each name resolves to its own made-up address. */
export class Allowlist {
  readonly hosts: string[];
  private readonly entries: AllowlistEntry[];
  private readonly addresses: Map<string, string>;

  constructor({ allowed_hosts, allowed_rpc_endpoints }: Omit<AgentManifest, 'agent_name' | 'image'>) {
    this.entries = [...allowed_hosts, ...allowed_rpc_endpoints].flatMap(
      (text) => parseAllowlistEntry(text) ?? [],
    );
    this.hosts = distinct(this.entries.map(({ host }) => host));
    const names = this.hosts.filter((host) => !isIP(host));
    this.addresses = new Map(names.map((name, index) => [name, `198.18.1.${index + 1}`]));
  }

  /** Ports 80 and 443 are relayed even if undeclared, so that a request to a raw address can be recorded. */
  get relayedPorts(): number[] {
    return distinct([...WEB_PORTS, ...this.entries.flatMap(({ ports }) => ports)]);
  }

  addressOf(name: string): string | undefined {
    return this.addresses.get(name);
  }

  /** Returns the declared name that resolves to `address`, or else the address itself. */
  hostAt(address: string): string {
    const normalized = normalizeHost(address);
    return [...this.addresses].find(([, assigned]) => assigned === normalized)?.[0] ?? normalized;
  }

  allows({ host, port }: { host: string; port?: number }): boolean {
    return this.entries.some((entry) => entry.host === host && entry.ports.includes(port ?? 0));
  }

  allowsRawTcp({ host, port }: HostAndPort): boolean {
    return this.entries.some((entry) => entry.isRawTcp && entry.host === host && entry.ports.includes(port));
  }
}
