import { toJsonText } from '../../util/index.ts';
import { createRedactor } from '../../util/secrets/index.ts';
import { type Approval, approvalStatus } from '../approvals/approval.ts';
import type { SessionService } from '../session-service.ts';
import type { WebhookEvent } from './outbox.ts';

type Sources = Pick<SessionService, 'journal' | 'approvals' | 'digest'>;

/** Receivers limit a request's size, so longer arguments or a longer diff are left to the console. */
const MAX_DETAIL_LENGTH = 16_000;
/** An API session's whole id lets its holder speak as the user. */
const SHORT_ID_LENGTH = 8;

const unlessLong = <Value>(value: Value): Value | undefined =>
  toJsonText(value).length > MAX_DETAIL_LENGTH ? undefined : value;

async function describeCall({ journal, digest }: Sources, position: number) {
  // The journal's copy hides every secret, also those that an approval shows as possible targets.
  const [stored] = await journal.store.events({ after: position - 1, before: position + 1 });
  if (stored?.event.event !== 'tool_call') return undefined;
  const [session] = await journal.store.sessions({ prefix: stored.sessionId });
  const { t = 0, tool, args, ruling } = stored.event;
  const {
    verdict,
    shadowVerdict,
    rule,
    reason,
    objections,
    consequence,
    origins = [],
    policyDigest,
  } = ruling;
  const { text } = createRedactor(digest);
  const data = {
    tool: text(tool),
    args: unlessLong(args),
    verdict: shadowVerdict ?? verdict,
    consequence,
    objections: objections ?? [{ rule, reason }],
    origins,
    policyDigest,
    session: {
      shortId: stored.sessionId.slice(0, SHORT_ID_LENGTH),
      channel: session?.channel,
      name: session?.name && text(session.name),
    },
  };
  return { at: Math.round(t * 1000), data };
}

function describeChange({ digest }: Sources, approval: Approval | undefined) {
  if (approval?.kind !== 'tool-change') return undefined;
  const { text } = createRedactor(digest);
  const { askedAt, server, tool, diff } = approval;
  return { at: askedAt, data: { tool: text(tool), server: text(server), diff: unlessLong(text(diff)) } };
}

/** The request's body, from what the store has now. Undefined if its session has been deleted. */
export async function webhookPayload(
  sources: Sources,
  { type, position, approvalId }: WebhookEvent,
  consoleUrl: string,
): Promise<string | undefined> {
  const approval = approvalId === undefined ? undefined : await sources.approvals.get(approvalId);
  const found =
    position === undefined ? describeChange(sources, approval) : await describeCall(sources, position);
  if (!found) return undefined;
  const query = approval ? `approval=${approval.id}` : `decision=${position}`;
  const url = `${consoleUrl.replace(/\/+$/, '')}/live?${query}`;
  const data = { ...found.data, approval: approval && approvalStatus(approval), url };
  return JSON.stringify({ type, timestamp: new Date(found.at).toISOString(), data });
}
