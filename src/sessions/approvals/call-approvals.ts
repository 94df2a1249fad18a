import {
  type ApprovalScope,
  approvedPartOf,
  type CheckOptions,
  type Decision,
  failureDecision,
  runtimeOf,
  type Session,
  type ToolCall,
} from '../../guard/index.ts';
import { errorForLog } from '../../monitoring/index.ts';
import type { JournalBuffer } from '../journal/journal-store.ts';
import { redactPending } from '../journal/journal-writer.ts';
import { redactForReview } from '../journal/redact-event.ts';
import type { SessionService } from '../session-service.ts';
import type { Approval, ApprovalBinding, HeldCall } from './approval.ts';

export interface LiveCheckOptions extends Pick<CheckOptions, 'judge' | 'failure'> {
  /** What approvals are bound to, with the current subject last. The default is the session. */
  subjects?: readonly string[];
  /** The call is part of a history, so it is checked and recorded, but no approval is requested. */
  isPast?: boolean;
  /** With `isPast`: whether the call ran, if the history shows that. */
  past?: 'ran' | 'held';
  /** Who approved the call, if its approval has already been used up for this check. */
  approvedBy?: 'approver' | 'application';
  /** Whether a refusal for a subject applies to this call too. By default, it does for `subjects`. */
  refusalApplies?: (subject: string) => boolean;
}

const APPROVED_IN_APPLICATION = 'The application reported that a person approved this call.';

/** Connects one session's checks to the approvals in the store: it applies their answers, and asks for new ones. */
export class CallApprovals {
  /** The subject under which each call was first held, by the call's digest. */
  private readonly firstHeldUnder = new Map<string, string | undefined>();

  constructor(
    private readonly service: SessionService,
    private readonly buffer: JournalBuffer,
  ) {}

  /** The digest is empty for a call that no approval can cover. */
  bindingOf(call: ToolCall, subjects: readonly string[] = [this.buffer.session.id]): ApprovalBinding {
    const { id, channel, name } = this.buffer.session;
    const json = approvedPartOf(call);
    // A gateway's unnamed conversation is not one of the open sessions.
    const openSessionId = channel === 'gateway' && name === undefined ? undefined : id;
    return { digest: json ? this.service.digest(json) : '', subjects, openSessionId };
  }

  /** A person's refusal holds even if the guard would now allow the call, as it may once the session has changed. */
  async decide(
    session: Session,
    call: ToolCall,
    binding: ApprovalBinding,
    { isPast, past: outcome, approvedBy, judge, failure, refusalApplies }: LiveCheckOptions,
  ): Promise<{ decision: Decision; refusal?: Approval; scope?: ApprovalScope }> {
    const { digest, subjects } = binding;
    const { approvals } = this.service;
    const { policy, policyDigest } = runtimeOf(session).settings;
    const isSubject = (subject: string): boolean => subjects.includes(subject);
    let refusal: Approval | undefined;
    try {
      if (!isPast && policy.mode !== 'shadow')
        [refusal] = await approvals.find(digest, refusalApplies ?? isSubject, 'refused');
    } catch (error) {
      return { decision: { ...failureDecision(error), policyDigest } };
    }
    if (refusal?.kind === 'call') {
      const now = await session.checkAction(call, { past: 'held' });
      const { origins: _origins, ...refused } = refusal.decision;
      const decision = now.verdict === 'allow' ? ({ ...now, ...refused, policyDigest } as Decision) : now;
      return { decision, refusal };
    }
    let scope: ApprovalScope | undefined;
    const isApproved = async (_call: ToolCall, { operations, rules }: ApprovalScope): Promise<boolean> => {
      scope = { operations: this.service.digest(operations), rules };
      if (approvedBy || (await approvals.coversForSession({ ...binding, scope }))) return true;
      return isPast ? (await approvals.find(digest, isSubject, 'used')).length > 0 : this.spend(binding);
    };
    const past = isPast ? (outcome ?? 'unknown') : undefined;
    const decision = await session.checkAction(call, { judge, past, failure, isApproved });
    const isOnItsWord = approvedBy === 'application' && decision.rule === 'approved';
    return { decision: isOnItsWord ? { ...decision, reason: APPROVED_IN_APPLICATION } : decision, scope };
  }

  spend({ digest, subjects, openSessionId }: ApprovalBinding): Promise<boolean> {
    return this.service.approvals.spend(digest, subjects, openSessionId);
  }

  /** Asks a person, unless they have refused the call. Never rejects: if nothing can be stored, the call stays held. */
  async request(
    session: Session,
    call: Pick<HeldCall, 'tool' | 'args' | 'decision'>,
    binding: ApprovalBinding,
    refusal: Approval | undefined,
  ): Promise<Approval | undefined> {
    const { approvals } = this.service;
    const { id: sessionId, channel } = this.buffer.session;
    const lifetime = runtimeOf(session).settings.policy.tuning.approvalSeconds * 1000;
    try {
      // The call may contain a secret that only a pending event has revealed.
      redactPending(this.buffer);
      const request = redactForReview(this.buffer.redactor, { kind: 'call', sessionId, channel, ...call });
      return await (refusal
        ? approvals.carryOver(refusal, request, binding)
        : approvals.request(request, binding, lifetime));
    } catch (error) {
      this.service.log(`The approval request for a held call could not be stored: ${errorForLog(error)}`);
      return refusal;
    }
  }

  /** The same each time that one conversation tries one call, so that a webhook announces it once. */
  digestOfHold(tool: string, { digest, subjects, openSessionId }: ApprovalBinding): string {
    // An unnamed conversation has a new subject after each message, and a new session after each retried request.
    const subject = openSessionId ?? this.firstHeldUnder.get(digest) ?? subjects.at(-1);
    if (!openSessionId) this.firstHeldUnder.set(digest, subject);
    return this.service.digest(`held ${subject} ${tool} ${digest}`);
  }
}
