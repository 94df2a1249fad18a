import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { messageOf } from '../../util/index.ts';
import { networkError, SourceError } from './errors.ts';

/** Where the auditor will connect at a stranger's word. */
export interface Reach {
  /** Also to loopback, private and link-local addresses. */
  allowPrivate?: boolean;
  /** The operator's own address for a name, which is trusted. */
  pins?: ReadonlyMap<string, { address: string; port?: number }>;
  resolve?(name: string): Promise<string[]>;
}

export class PrivateAddressError extends SourceError {
  constructor(host: string) {
    // The address itself would tell a stranger about the operator's network.
    super(`${host} ${isIP(host) ? 'is' : 'resolves to'} an address that is not public`, true);
  }
}

const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR('2000::/3');

export function isPublic(address: string): boolean {
  const parsed = ipaddr.process(address);
  return parsed.range() === 'unicast' && (parsed.kind() === 'ipv4' || parsed.match(GLOBAL_UNICAST));
}

/** One spelling for each name or address: lower case, with no brackets and no final dot. */
export function plainHost(host: string): string {
  const bare = host.replace(/^\[(.*)\]$/, '$1').replace(/\.$/, '');
  return isIP(bare) ? ipaddr.process(bare.replace(/%.*/, '')).toString() : bare.toLowerCase();
}

export function placeOf({ hostname, port, protocol }: URL): { host: string; port: number } {
  return { host: plainHost(hostname), port: Number(port) || (/^(?:https|wss):$/.test(protocol) ? 443 : 80) };
}

async function systemResolver(name: string): Promise<string[]> {
  return (await lookup(name, { all: true })).map(({ address }) => address);
}

/** The address to dial. The caller dials this very one, so a second lookup cannot give another. */
export async function locate(
  { allowPrivate, pins, resolve = systemResolver }: Reach,
  { host, port }: { host: string; port: number },
): Promise<{ host: string; port: number }> {
  const pin = pins?.get(host);
  if (pin) return { host: pin.address, port: pin.port ?? port };
  const addresses = isIP(host)
    ? [host]
    : await resolve(host).catch((error) => {
        throw networkError(`${host} could not be looked up`, error.code ?? messageOf(error));
      });
  if (!allowPrivate && !addresses.every(isPublic)) throw new PrivateAddressError(host);
  const address = addresses.find((each) => isIP(each) === 4) ?? addresses[0];
  if (address === undefined) throw new SourceError(`${host} has no address`);
  return { host: address, port };
}
