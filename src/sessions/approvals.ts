import { randomBytes } from 'node:crypto';
import type { ApprovalScope, Decision } from '../guard/index.ts';
import type { Store, Tables } from '../store/index.ts';
import { HttpError } from '../util/http/index.ts';
import { MantletError, oneLineMessage, StorageError } from '../util/index.ts';
import type { Channel } from './session-header.ts';
import type { Ruling } from './trace.ts';

export const APPROVAL_STATES = ['pending', 'approved', 'refused', 'used', 'expired'] as const;
type ApprovalState = (typeof APPROVAL_STATES)[number];

export interface HeldCall {
  kind: 'call';
  sessionId: string;
  channel: Channel;
  tool: string;
  args: unknown;
  decision: Ruling;
}

/** What a person is asked to approve. */
type ApprovalRequest = HeldCall | { kind: 'tool-change'; server: string; tool: string; diff: string };

/** What an agent may know of an approval. Times are in milliseconds since 1970. */
type ApprovalStatus = { id: string; state: ApprovalState; expiresAt: number };

/** With `forSession`, it covers the same operation and target until the session ends, and is never used up. */
export type Approval = ApprovalRequest & ApprovalStatus & { askedAt: number; forSession?: boolean };

/** What a request is bound to. A new request belongs to the last of `subjects`. */
export interface ApprovalBinding {
  digest: string;
  subjects: readonly string[];
  /** For a call, with a digest in place of its operations. */
  scope?: ApprovalScope;
}

/** A decision, with the approval that was requested if its verdict is `ask`. */
export type LiveDecision = Decision & { approval?: ApprovalStatus };

export const approvalStatus = ({ id, state, expiresAt }: Approval): ApprovalStatus => ({
  id,
  state,
  expiresAt,
});

const HOUR_MS = 3_600_000;
/** How long a request waits for its answer. */
const PENDING_MS = { call: HOUR_MS, 'tool-change': 30 * 24 * HOUR_MS };

/** As long as any session can stay open without a step. */
const FOR_SESSION_MS = 30 * 24 * HOUR_MS;

function toApproval({ id, state, expires_at, body }: Tables['approvals']): Approval {
  const hasExpired = state !== 'used' && expires_at <= Date.now();
  return { ...JSON.parse(body).question, id, state: hasExpired ? 'expired' : state, expiresAt: expires_at };
}

export function cannotAnswerError({ id, state }: Approval): MantletError {
  return new MantletError(`Approval ${id} ${state === 'used' ? 'has already been used' : 'has expired'}.`, {
    hint: 'If the agent tries again, there will be a new one.',
  });
}

function cannotApproveForSessionError(id: string): MantletError {
  const hint = 'Approve it once instead.';
  return new HttpError(
    409,
    'approval_not_for_session',
    `Approval ${id} cannot be given for a session.`,
    hint,
  );
}

/**
 * The approvals of the hooks, the proxy, the gateway and the API. As in the guard's own `ApprovalStore`, each is bound to a
 * subject, such as a conversation, and to a digest of what it approves, and it can be spent once before it expires.
 */
export class Approvals {
  constructor(
    private readonly store: Store,
    private readonly log: (message: string) => void = () => {},
  ) {}

  async get(id: string): Promise<Approval | undefined> {
    const row = await this.select().where('id', '=', id).executeTakeFirst();
    return row && toApproval(row);
  }

  /** Lists the requests that wait for an answer, oldest first. */
  async pending(): Promise<Approval[]> {
    const rows = await this.select()
      .where('state', '=', 'pending')
      .where('expires_at', '>', Date.now())
      .execute();
    return rows.map(toApproval).sort((a, b) => a.askedAt - b.askedAt);
  }

  async find(digest: string, isSubject: (subject: string) => boolean, ...states: ApprovalState[]) {
    const rows = await this.select().where('digest', '=', digest).execute().catch(this.hideLocation);
    const approvals = rows.filter(({ subject }) => isSubject(subject)).map(toApproval);
    return approvals.filter(({ state }) => states.includes(state));
  }

  /**
   * Asks a person, unless the same request is already pending or refused for one of the subjects. The answer lasts for
   * `lifetime` milliseconds.
   */
  async request(
    request: ApprovalRequest,
    { digest, subjects, scope }: ApprovalBinding,
    lifetime = PENDING_MS[request.kind],
  ): Promise<Approval> {
    const [current] = await this.find(digest, (subject) => subjects.includes(subject), 'pending', 'refused');
    if (current) return current;

    const askedAt = Date.now();
    const row = {
      id: randomBytes(5).toString('hex'),
      subject: subjects.at(-1) ?? '',
      digest,
      state: 'pending',
      expires_at: askedAt + PENDING_MS[request.kind],
      body: JSON.stringify({ question: { ...request, askedAt }, lifetime, scope }),
    };
    await this.store.database.insertInto('approvals').values(row).execute();
    return toApproval(row);
  }

  /** Returns the approval as it is afterwards. One that is used or has expired does not change. */
  async answer(
    id: string,
    state: 'approved' | 'refused',
    { forSession = false } = {},
  ): Promise<Approval | undefined> {
    const row = await this.select().where('id', '=', id).executeTakeFirst();
    if (!row) return undefined;
    const body = JSON.parse(row.body);
    if (forSession && !body.scope) throw cannotApproveForSessionError(id);
    if (row.state === state && forSession === (body.question.forSession ?? false)) return toApproval(row);
    await this.updateUnexpired()
      .set({
        state,
        expires_at: Date.now() + (forSession ? FOR_SESSION_MS : body.lifetime),
        body: JSON.stringify({
          ...body,
          question: { ...body.question, forSession: forSession || undefined },
        }),
      })
      .where('id', '=', id)
      .where('state', '!=', 'used')
      .execute();
    return this.get(id);
  }

  /** Whether a person has approved these operations for the rest of the session, and has seen every rule that objects. */
  async coversForSession({ subjects, scope }: ApprovalBinding): Promise<boolean> {
    if (!scope) return false;
    const query = this.select().where('state', '=', 'approved').where('expires_at', '>', Date.now());
    return (await query.execute().catch(this.hideLocation)).some(({ subject, body }) => {
      const { question, scope: approved } = JSON.parse(body);
      const isSame =
        question.forSession && subjects.includes(subject) && approved.operations === scope.operations;
      return isSame && scope.rules.every((rule) => approved.rules.includes(rule));
    });
  }

  /** Uses up an approval, if there is one. Of several processes that try at once, exactly one gets true. */
  async spend(digest: string, subjects: readonly string[]): Promise<boolean> {
    const approved = await this.find(digest, (subject) => subjects.includes(subject), 'approved');
    for (const { id } of approved.filter(({ forSession }) => !forSession)) {
      const update = this.updateUnexpired().set({ state: 'used' }).where('id', '=', id);
      const result = await update.where('state', '=', 'approved').executeTakeFirst().catch(this.hideLocation);
      if (result.numUpdatedRows > 0n) return true;
    }
    return false;
  }

  /**
   * Uses up a request that was approved through the application's own channel, unless it is used or refused. Its session
   * may have ended since. One that this store lacks is from another server, and the application's word stands.
   */
  async spendAnswered(id: string, digest: string): Promise<boolean> {
    const update = this.store.database.updateTable('approvals').set({ state: 'used' }).where('id', '=', id);
    const open = update.where('digest', '=', digest).where('state', 'in', ['pending', 'approved']);
    const { numUpdatedRows } = await open.executeTakeFirst().catch(this.hideLocation);
    return numUpdatedRows > 0n || !(await this.get(id).catch(this.hideLocation));
  }

  /** Uses up a request whose call has run. It is never `approved` on the way, so no other call can spend it. */
  async markUsed(id: string): Promise<void> {
    const update = this.store.database.updateTable('approvals').set({ state: 'used' });
    await update.where('id', '=', id).where('state', '=', 'pending').execute().catch(this.hideLocation);
  }

  /** Expires the requests and approvals of a subject that has ended, so that nobody answers them for nothing. */
  async withdraw(subject: string): Promise<void> {
    const update = this.updateUnexpired().set({ expires_at: Date.now() });
    await update.where('subject', '=', subject).where('state', 'in', ['pending', 'approved']).execute();
  }

  private select() {
    return this.store.database.selectFrom('approvals').selectAll();
  }

  private updateUnexpired() {
    return this.store.database.updateTable('approvals').where('expires_at', '>', Date.now());
  }

  /** The agent is told why its call is held, and must not learn from that where the store is. */
  private readonly hideLocation = (error: unknown): never => {
    if (!(error instanceof StorageError)) throw error;
    this.log(oneLineMessage(error));
    throw HttpError.from(error);
  };
}
