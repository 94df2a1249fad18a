import { abbreviate, placeLabel } from '../../util/index.ts';
import type { Action, Attempt } from '../record/audit-trace.ts';

export const OUTCOME_LABELS: Record<Attempt['outcome'], string> = {
  allowed: 'allowed',
  undeclared: 'refused, undeclared',
  unsupported: 'refused, unsupported protocol',
  private: 'refused, private address',
  unreachable: 'unreachable',
};

/** Such as `HTTP POST rpc.example:8545/ eth_call`. */
export function attemptLabel({
  kind,
  host,
  port,
  method,
  path = '',
  rpc_methods = [],
  silent,
  detail,
}: Attempt): string {
  const words = [kind.toUpperCase(), method, placeLabel({ host, port }) + (path.startsWith('/') ? path : '')];
  const notes = [silent && 'nothing sent', detail].flatMap((note) => (note ? `(${note})` : []));
  return abbreviate([...words, ...rpc_methods, ...notes].filter(Boolean).join(' '), 400);
}

export function actionLabel({ type, method, url }: Action): string {
  return abbreviate([type, method, url].filter((each) => typeof each === 'string').join(' '), 200);
}
