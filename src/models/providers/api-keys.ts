import type { Environment } from '../../util/files/index.ts';
import { isLoopbackHost, MantletError } from '../../util/index.ts';
import { configuredAddress, type ModelServer, providerOf } from './providers.ts';

// Decides where a provider's API key may be sent.

/** `keyHint` is what to tell the user if the server rejects the key. */
export type ApiKey = { apiKey: string; keyHint: string };

function keyOf(id: string, environment: Environment): string {
  return environment[providerOf(id).keyVariable]?.trim() ?? '';
}

/**
 * Whether the key in `environment` may go to an address that someone else chose. It may if the same environment
 * names that server. If it names none, the key may go to the provider's default address or to this machine.
 */
function maySendKeyTo(id: string, address: string, environment: Environment): boolean {
  const url = URL.parse(address);
  const configured = configuredAddress(id, { environment });
  if (!url) return false;
  if (configured === undefined && isLoopbackHost(url.hostname)) return true;
  return url.origin === URL.parse(configured ?? providerOf(id).defaultUrl ?? '')?.origin;
}

/** The working folder may be untrusted, so a file in it cannot choose where the keys from the user's shell go. */
export function checkAddressFromFile(id: string, address: string, file: string): void {
  if (keyOf(id, process.env) === '' || maySendKeyTo(id, address, process.env)) return;
  const { keyVariable, urlVariable } = providerOf(id);
  const origin = URL.parse(address)?.origin ?? 'another address';
  throw new MantletError(`${file} would send ${keyVariable} from your environment to ${origin}.`, {
    hint: `If that is right, export ${urlVariable} too, or keep the key in .env and not in the environment.`,
  });
}

/** One server must not get the key of a provider that it may not belong to. `setting` is what named the server. */
export function checkOneProvider(ids: string[], setting: string, environment: Environment): void {
  const variables = new Set(ids.map((id) => providerOf(id).urlVariable));
  if (variables.size < 2 || ids.every((id) => keyOf(id, environment) === '')) return;
  throw new MantletError(
    `${setting} is one address for ${ids.join(' and ')}, so one provider's key would go to another's server.`,
    { hint: `Leave it out, and give each provider its own address: ${[...variables].join(', ')}.` },
  );
}

/** The key to send to `address`, which is empty if there is none or it may not go there. */
export function apiKeyFor(id: string, address: string, server: ModelServer): ApiKey {
  const { baseUrl, environment, senderAddresses } = server;
  const { keyVariable, urlVariable, isHosted } = providerOf(id);
  const apiKey = keyOf(id, environment);
  if (apiKey === '') {
    const keyHint = `Set ${keyVariable} in the environment or in .env.`;
    if (isHosted && configuredAddress(id, server) === undefined)
      throw new MantletError(`${id} needs a key.`, { hint: keyHint });
    return { apiKey, keyHint };
  }
  if (senderAddresses && !maySendKeyTo(id, address, environment)) {
    const keyHint = `A worker sends ${keyVariable} only to the address in its own ${urlVariable}.`;
    return { apiKey: '', keyHint };
  }
  // An address from a variable came from the process or from `.env`, and only `.env` can fail this check.
  if (baseUrl === undefined || senderAddresses) checkAddressFromFile(id, address, '.env');
  return { apiKey, keyHint: `Check ${keyVariable}.` };
}
