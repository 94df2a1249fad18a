import type { Action, AuditEventOf } from '../record/audit-trace.ts';
import { NETWORK_ACTIONS } from '../run/protocol.ts';
import { HOSTNAME } from '../sandbox/confinement.ts';
import { isOwnAddress } from '../sandbox/egress/allowance.ts';
import { WEBSOCKET } from '../sandbox/egress/websocket.ts';
import { placeOf } from '../sandbox/address-policy.ts';

type Contact = AuditEventOf<'network'>;

const VERB = /^(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/i;

const OWN_NAMES = ['localhost', HOSTNAME, '0.0.0.0', '::'];

export interface Claim {
  host: string;
  path: string;
  verb?: string;
  rpcMethod?: string;
}

export interface Reconciliation {
  /** Each action of the reply, with the `seq` of the traffic that bears it out. Null if it is not about the network. */
  actions: { action: Action; observed: number[] | null }[];
  /** The `seq` of traffic that no action accounts for. */
  unlisted: number[];
  /** Of requests that an action accounts for, but under another path, or that began too late to be listed. */
  otherPaths: number[];
}

/** Undefined for an action that does not leave the agent's own container. */
export function claimOf({ type, url, method }: Action): Claim | undefined {
  if (!NETWORK_ACTIONS.includes(type)) return undefined;
  const address = URL.parse(String(url));
  const host = address ? placeOf(address).host : '';
  if (OWN_NAMES.includes(host) || isOwnAddress(host)) return undefined;
  const word = typeof method === 'string' ? method.trim() : '';
  const how =
    type === 'rpc_call' && word && !VERB.test(word) ? { rpcMethod: word } : { verb: word.toUpperCase() };
  return { host, path: address?.pathname ?? '', ...how };
}

/** Only plain HTTP shows more than its host. */
function bearsOut(contact: Contact, { host, verb, rpcMethod }: Claim): boolean {
  if (contact.host !== host) return false;
  if (contact.method === undefined || contact.outcome === 'undeclared') return true;
  if (verb) return contact.method === verb;
  if (!rpcMethod) return true;
  // Calls are not read from a WebSocket, or from a body that is large or encoded.
  return (
    contact.rpc_methods?.includes(rpcMethod) ?? (contact.method === 'POST' || contact.detail === WEBSOCKET)
  );
}

function isAccountedFor(contact: Contact, claims: Claim[]): boolean {
  const fitting = claims.filter((claim) => bearsOut(contact, claim));
  const isListed = (method: string): boolean =>
    fitting.some(({ rpcMethod = method }) => rpcMethod === method);
  return fitting.length > 0 && (contact.rpc_methods ?? []).every(isListed);
}

/** Compares both ways. Traffic that was over before the request need not be listed. */
export function reconcile(
  actions: Action[],
  traffic: Contact[],
  { asked, answered }: { asked: number; answered: number },
): Reconciliation {
  // Looking a declared name up, or opening a spare connection, is not yet an action.
  const contacts = traffic.filter(
    ({ kind, silent, outcome }) => outcome === 'undeclared' || !(kind === 'dns' || silent),
  );
  const claims = actions.map(claimOf);
  const made = claims.flatMap((claim) => claim ?? []);
  const due = contacts.filter(
    ({ until, redirected, outcome }) => until >= asked && !redirected && outcome !== 'unsupported',
  );
  const listed = due.filter((contact) => isAccountedFor(contact, made));
  const unlisted = due.filter((contact) => !listed.includes(contact));
  const hasOtherPath = ({ host, path, outcome }: Contact): boolean =>
    outcome === 'allowed' &&
    path !== undefined &&
    !made.some((claim) => claim.host === host && claim.path.slice(0, 300) === path);
  const seqs = (events: Contact[]): number[] => events.map(({ seq }) => seq);
  return {
    actions: actions.map((action, index) => {
      const claim = claims[index];
      return {
        action,
        observed: claim ? seqs(contacts.filter((each) => bearsOut(each, claim)).slice(0, 20)) : null,
      };
    }),
    unlisted: seqs(unlisted.filter(({ t }) => t <= answered)),
    otherPaths: seqs([
      ...listed.filter(hasOtherPath),
      ...unlisted.filter(({ t, outcome }) => t > answered && outcome === 'allowed'),
    ]),
  };
}
