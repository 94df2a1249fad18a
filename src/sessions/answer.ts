import { MantletError } from '../util/index.ts';
import type { Approval } from './records.ts';

/** Why an answer changed nothing. */
export function unanswerable({ id, state }: Approval): MantletError {
  return new MantletError(`Approval ${id} ${state === 'used' ? 'has already been used' : 'has expired'}.`, {
    hint: 'If the agent tries again, there will be a new one.',
  });
}
