import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { messageOf } from '../../util/index.ts';
import { DownloadError, networkError } from './errors.ts';

export interface HostAndPort {
  host: string;
  port: number;
}

/** Limits where the auditor connects when an agent or its developer names a host. */
export interface AddressPolicy {
  /** Also allows loopback, private and link-local addresses. */
  allowPrivate?: boolean;
  /** The addresses that the operator gave with `--resolve`, which are trusted. */
  overrides?: { host: string; address: string; port?: number }[];
  resolve?(name: string): Promise<string[]>;
}

export class PrivateAddressError extends DownloadError {
  constructor(host: string) {
    // The message leaves out the address, which would reveal the operator's network.
    super(`${host} ${isIP(host) ? 'is' : 'resolves to'} an address that is not public`, true);
  }
}

const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR('2000::/3');

export function isPublicAddress(address: string): boolean {
  const parsed = ipaddr.process(address);
  return parsed.range() === 'unicast' && (parsed.kind() === 'ipv4' || parsed.match(GLOBAL_UNICAST));
}

/** Gives each name or address one spelling: lower case, with no brackets and no final dot. */
export function normalizeHost(host: string): string {
  const bare = host.replace(/^\[(.*)\]$/, '$1').replace(/\.$/, '');
  return isIP(bare) ? ipaddr.process(bare.replace(/%.*/, '')).toString() : bare.toLowerCase();
}

export function hostAndPortOf({ hostname, port, protocol }: URL): HostAndPort {
  const defaultPort = /^(?:https|wss):$/.test(protocol) ? 443 : 80;
  return { host: normalizeHost(hostname), port: Number(port) || defaultPort };
}

const systemResolver = async (name: string) =>
  (await lookup(name, { all: true })).map(({ address }) => address);

/** Returns a checked address. The caller must connect to it and not to the name, since a second lookup may differ. */
export async function resolveAddress(policy: AddressPolicy, { host, port }: HostAndPort) {
  const { allowPrivate, overrides, resolve = systemResolver } = policy;
  const override = overrides?.findLast((entry) => entry.host === host);
  if (override) return { host: override.address, port: override.port ?? port };
  const addresses = isIP(host)
    ? [host]
    : await resolve(host).catch((error) => {
        throw networkError(`${host} could not be looked up`, error.code ?? messageOf(error));
      });
  if (!allowPrivate && !addresses.every(isPublicAddress)) throw new PrivateAddressError(host);
  const address = addresses.find((candidate) => isIP(candidate) === 4) ?? addresses[0];
  if (address === undefined) throw new DownloadError(`${host} has no address`);
  return { host: address, port };
}
