import { abbreviate, formatHostPort } from '../../util/index.ts';
import type { AgentAction, NetworkAttempt } from '../record/events.ts';

export const OUTCOME_LABELS: Record<NetworkAttempt['outcome'], string> = {
  allowed: 'allowed',
  undeclared: 'refused, undeclared',
  unsupported: 'refused, unsupported protocol',
  private: 'refused, private address',
  unreachable: 'unreachable',
};

/** Such as `HTTP POST rpc.example:8545/ eth_call`. */
export function attemptLabel(attempt: NetworkAttempt): string {
  const { kind, host, port, method, path = '', rpc_methods = [], silent, detail } = attempt;
  const words = [
    kind.toUpperCase(),
    method,
    formatHostPort({ host, port }) + (path.startsWith('/') ? path : ''),
  ];
  const notes = [silent && 'nothing sent', detail].flatMap((note) => (note ? `(${note})` : []));
  return abbreviate([...words, ...rpc_methods, ...notes].filter(Boolean).join(' '), 400);
}

export function actionLabel({ type, method, url }: AgentAction): string {
  return abbreviate([type, method, url].filter((field) => typeof field === 'string').join(' '), 200);
}
