import { HttpError } from '../../util/http/index.ts';
import { MantletError } from '../../util/index.ts';
import type { Approval } from './approval.ts';

/** Returns why an answer had no effect, given the approval as it is afterwards. */
export function cannotAnswerError({ id, state, hasSessionEnded }: Approval): MantletError {
  const why =
    state === 'used' ? 'has already been used' : hasSessionEnded ? 'ended with its session' : 'has expired';
  return new MantletError(`Approval ${id} ${why}.`, {
    hint: 'If the agent tries again, there will be a new one.',
  });
}

/** Why the application's own answer to a request comes too late. */
export function alreadyEndedError({ id, state }: { id: string; state: string }): HttpError {
  const ending = state === 'expired' ? 'withdrawn' : state;
  const hint = 'Do not run the call.';
  return new HttpError(409, `approval_${ending}`, `Approval ${id} has already been ${ending}.`, hint);
}

export function cannotApproveForSessionError(id: string): MantletError {
  const hint = 'Approve it once instead.';
  return new HttpError(
    409,
    'approval_not_for_session',
    `Approval ${id} cannot be given for a session.`,
    hint,
  );
}
