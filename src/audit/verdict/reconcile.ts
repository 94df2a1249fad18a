import { NETWORK_ACTIONS } from '../record/codes.ts';
import type { AgentAction, AuditEventOf } from '../record/events.ts';
import { hostAndPortOf } from '../sandbox/address-policy.ts';
import { HOSTNAME } from '../sandbox/confinement.ts';
import { isSandboxAddress } from '../sandbox/egress/allowlist.ts';
import { WEBSOCKET } from '../sandbox/egress/websocket.ts';

type NetworkEvent = AuditEventOf<'network'>;

const HTTP_METHOD = /^(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/i;
const LOCAL_HOSTS = ['localhost', HOSTNAME, '0.0.0.0', '::'];

interface ClaimedRequest {
  host: string;
  path: string;
  httpMethod?: string;
  rpcMethod?: string;
}

export type Reconciliation = ReturnType<typeof reconcile>;

/** Returns undefined for an action that does not leave the agent's own container. */
export function claimedRequestOf({ type, url, method }: AgentAction): ClaimedRequest | undefined {
  if (!NETWORK_ACTIONS.includes(type)) return undefined;
  const address = URL.parse(String(url));
  const host = address ? hostAndPortOf(address).host : '';
  if (LOCAL_HOSTS.includes(host) || isSandboxAddress(host)) return undefined;
  const path = address?.pathname ?? '';
  const name = typeof method === 'string' ? method.trim() : '';
  const isRpc = type === 'rpc_call' && name && !HTTP_METHOD.test(name);
  return isRpc ? { host, path, rpcMethod: name } : { host, path, httpMethod: name.toUpperCase() };
}

/** Only plain HTTP shows more than its host. */
function matches(event: NetworkEvent, { host, httpMethod, rpcMethod }: ClaimedRequest): boolean {
  if (event.host !== host) return false;
  if (event.method === undefined || event.outcome === 'undeclared') return true;
  if (httpMethod) return event.method === httpMethod;
  if (!rpcMethod) return true;
  // RPC methods are not read from a WebSocket, or from a body that is large or encoded.
  return event.rpc_methods?.includes(rpcMethod) ?? (event.method === 'POST' || event.detail === WEBSOCKET);
}

function isListed(event: NetworkEvent, claims: ClaimedRequest[]): boolean {
  const matching = claims.filter((claim) => matches(event, claim));
  const isClaimed = (method: string) => matching.some(({ rpcMethod = method }) => rpcMethod === method);
  return matching.length > 0 && (event.rpc_methods ?? []).every(isClaimed);
}

/** Compares the actions with the traffic, both ways. Traffic that ended before `askedAt` need not be listed. */
export function reconcile(
  actions: AgentAction[],
  traffic: NetworkEvent[],
  { askedAt, answeredAt }: { askedAt: number; answeredAt: number },
) {
  // Looking up a declared name, or opening a connection that is never used, is not an action.
  const requests = traffic.filter(
    ({ kind, silent, outcome }) => outcome === 'undeclared' || !(kind === 'dns' || silent),
  );
  const claims = actions.flatMap((action) => claimedRequestOf(action) ?? []);
  const mustBeListed = requests.filter(
    ({ until, redirected, outcome }) => until >= askedAt && !redirected && outcome !== 'unsupported',
  );
  const listed = mustBeListed.filter((event) => isListed(event, claims));
  const unlisted = mustBeListed.filter((event) => !listed.includes(event));
  const late = unlisted.filter(({ t, outcome }) => t > answeredAt && outcome === 'allowed');
  const hasOtherPath = ({ host, path, outcome }: NetworkEvent): boolean =>
    outcome === 'allowed' &&
    path !== undefined &&
    !claims.some((claim) => claim.host === host && claim.path.slice(0, 300) === path);
  const seqsOf = (events: NetworkEvent[]): number[] => events.map(({ seq }) => seq);
  return {
    /** Each action of the reply, with the `seq` of the traffic that matches it. Null if it is not a network request. */
    actions: actions.map((action) => {
      const claim = claimedRequestOf(action);
      const observed = claim ? seqsOf(requests.filter((event) => matches(event, claim))).slice(0, 20) : null;
      return { action, observed };
    }),
    /** The `seq` of traffic that no action matches. */
    unlisted: seqsOf(unlisted.filter(({ t }) => t <= answeredAt)),
    /** The `seq` of requests that are listed under another path, or that began too late to be listed. */
    otherPaths: seqsOf([...listed.filter(hasOtherPath), ...late]),
  };
}
