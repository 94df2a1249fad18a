import { randomBytes } from 'node:crypto';
import { sql } from 'kysely';
import type { SessionState, Store, Tables } from '../../store/index.ts';
import { HttpError } from '../../util/http/index.ts';
import { chunked, distinct, oneLineMessage, StorageError } from '../../util/index.ts';
import type { Approval, ApprovalBinding, ApprovalRequest, ApprovalState, HeldCall } from './approval.ts';
import { ApprovalWaits } from './approval-waits.ts';
import { alreadyEndedError, cannotApproveForSessionError } from './errors.ts';

/** `answered` are those whose answer can still be reversed, and `open` is both kinds. */
const APPROVAL_LISTS = {
  pending: ['pending'],
  answered: ['approved', 'refused'],
  open: ['pending', 'approved', 'refused'],
} as const;

const HOUR_MS = 3_600_000;
/** How long a request waits for its answer. */
const PENDING_MS = { call: HOUR_MS, 'tool-change': 30 * 24 * HOUR_MS };

/** As long as any session can stay open without a step. */
const FOR_SESSION_MS = 30 * 24 * HOUR_MS;

const IDS_PER_QUERY = 100;

type Row = Tables['approvals'];

/** A later session with the same name has the same subject, but only refusals carry over to it. */
function isFromEarlierSession({ body }: Row, { openSessionId }: ApprovalBinding): boolean {
  return (JSON.parse(body).openSessionId ?? openSessionId) !== openSessionId;
}

function toApproval({ id, state, expires_at, body }: Row): Approval {
  const hasExpired = state !== 'used' && expires_at <= Date.now();
  return { ...JSON.parse(body).question, id, state: hasExpired ? 'expired' : state, expiresAt: expires_at };
}

/**
 * The approvals of the hooks, the proxy, the gateway and the API. As in the guard's own `ApprovalStore`, each is bound to a
 * subject, such as a conversation, and to a digest of what it approves, and it can be spent once before it expires.
 */
export class Approvals {
  readonly waits = new ApprovalWaits((ids) => this.getMany(ids));

  /** Without `state`, it is opened when it is first needed. */
  constructor(
    private readonly store: Store,
    private readonly log: (message: string) => void = () => {},
    private state?: SessionState | Promise<SessionState>,
  ) {}

  async get(id: string): Promise<Approval | undefined> {
    return (await this.getMany([id]))[0];
  }

  /** Lists the requests that wait for an answer, oldest first. */
  pending(): Promise<Approval[]> {
    return this.list('pending');
  }

  /** Those that wait come first, oldest first, and then the answered ones, by their latest answer. */
  async list(which: keyof typeof APPROVAL_LISTS, sessionId?: string): Promise<Approval[]> {
    let query = this.selectUnexpired().where('state', 'in', APPROVAL_LISTS[which]);
    if (sessionId !== undefined)
      query = query.where(this.store.bodyField('question', 'sessionId'), '=', sessionId);
    const approvals = await this.withSessionEnds(await query.execute());
    const isAnswered = ({ state }: Approval): number => Number(state !== 'pending');
    return approvals
      .filter(({ hasSessionEnded }) => !hasSessionEnded)
      .sort(
        (a, b) =>
          isAnswered(a) - isAnswered(b) || (b.answeredAt ?? 0) - (a.answeredAt ?? 0) || a.askedAt - b.askedAt,
      );
  }

  /** Counts what `pending` lists, without reading the calls. */
  async waiting(): Promise<{ count: number; oldestAskedAt?: number }> {
    const { database, bodyField } = this.store;
    const rows = await database
      .selectFrom('approvals')
      .select([
        sql<string | null>`${bodyField('openSessionId')}`.as('sessionId'),
        sql<string | number>`${bodyField('question', 'askedAt')}`.as('askedAt'),
      ])
      .where('state', '=', 'pending')
      .where('expires_at', '>', Date.now())
      .execute();
    const open = await this.openAmong(rows.flatMap(({ sessionId }) => sessionId ?? []));
    const times = rows
      .filter(({ sessionId }) => sessionId === null || open.has(sessionId))
      .map(({ askedAt }) => Number(askedAt));
    return { count: times.length, oldestAskedAt: times.sort((a, b) => a - b)[0] };
  }

  /** The changed tools that wait for an answer, and were first seen after `time`. */
  async toolChangesSince(time: number): Promise<Approval[]> {
    const query = this.select().where('expires_at', '>', time + PENDING_MS['tool-change']);
    return (await query.where('state', '=', 'pending').execute()).map(toApproval);
  }

  async find(digest: string, isSubject: (subject: string) => boolean, ...states: ApprovalState[]) {
    const approvals = (await this.rowsFor(digest))
      .filter(({ subject }) => isSubject(subject))
      .map(toApproval);
    return approvals.filter(({ state }) => states.includes(state));
  }

  /**
   * Asks a person, unless the same request is already pending or refused for one of the subjects. The answer lasts for
   * `lifetime` milliseconds.
   */
  async request(
    request: ApprovalRequest,
    binding: ApprovalBinding,
    lifetime = PENDING_MS[request.kind],
  ): Promise<Approval> {
    const { digest, subjects, scope, openSessionId } = binding;
    const [current] = await this.findBound(binding, 'pending', 'refused');
    if (current) return current;

    const askedAt = Date.now();
    const row = {
      id: randomBytes(5).toString('hex'),
      subject: subjects.at(-1) ?? '',
      digest,
      state: 'pending',
      expires_at: askedAt + PENDING_MS[request.kind],
      body: JSON.stringify({ question: { ...request, askedAt }, lifetime, scope, openSessionId }),
    };
    await this.store.database.insertInto('approvals').values(row).execute();
    return toApproval(row);
  }

  /**
   * A refusal also holds in a later session with the same name. It moves there, with the call as it was held there, so
   * that a person can reverse it for as long as it holds anything.
   */
  async carryOver(
    refusal: Approval,
    request: HeldCall,
    { openSessionId }: ApprovalBinding,
  ): Promise<Approval> {
    const row = await this.select().where('id', '=', refusal.id).executeTakeFirst();
    if (!row || !(await this.withSessionEnds([row]))[0]?.hasSessionEnded) return refusal;
    const body = JSON.parse(row.body);
    const moved = JSON.stringify({ ...body, question: { ...body.question, ...request }, openSessionId });
    await this.updateUnexpired()
      .set({ body: moved })
      .where('id', '=', row.id)
      .where('body', '=', row.body)
      .execute();
    return toApproval({ ...row, body: moved });
  }

  /** Returns the approval as it is afterwards. One that is used, has expired or has lost its session does not change. */
  async answer(
    id: string,
    state: 'approved' | 'refused',
    { forSession = false } = {},
  ): Promise<Approval | undefined> {
    const row = await this.select().where('id', '=', id).executeTakeFirst();
    if (!row) return undefined;
    const [current] = await this.withSessionEnds([row]);
    if (current?.hasSessionEnded) return current;
    const body = JSON.parse(row.body);
    if (forSession && !body.scope) throw cannotApproveForSessionError(id);
    if (row.state === state && forSession === (body.question.forSession ?? false)) return toApproval(row);
    await this.updateUnexpired()
      .set({
        state,
        expires_at: Date.now() + (forSession ? FOR_SESSION_MS : body.lifetime),
        body: JSON.stringify({
          ...body,
          question: { ...body.question, answeredAt: Date.now(), forSession: forSession || undefined },
        }),
      })
      .where('id', '=', id)
      .where('state', '!=', 'used')
      .execute();
    return this.get(id);
  }

  /** Whether a person has approved these operations for the rest of the session, and has seen every rule that objects. */
  async coversForSession(binding: ApprovalBinding): Promise<boolean> {
    const { subjects, scope } = binding;
    if (!scope) return false;
    const query = this.selectUnexpired().where('state', '=', 'approved');
    return (await query.execute().catch(this.hideLocation)).some((row) => {
      if (!subjects.includes(row.subject) || isFromEarlierSession(row, binding)) return false;
      const { question, scope: approved } = JSON.parse(row.body);
      const isSame = question.forSession && approved.operations === scope.operations;
      return isSame && scope.rules.every((rule) => approved.rules.includes(rule));
    });
  }

  /** Uses up an approval, if there is one. Of several processes that try at once, exactly one gets true. */
  async spend(digest: string, subjects: readonly string[], openSessionId?: string): Promise<boolean> {
    const approved = await this.findBound({ digest, subjects, openSessionId }, 'approved');
    for (const { id } of approved.filter(({ forSession }) => !forSession)) {
      const update = this.updateUnexpired().set({ state: 'used' }).where('id', '=', id);
      const result = await update.where('state', '=', 'approved').executeTakeFirst().catch(this.hideLocation);
      if (result.numUpdatedRows > 0n) return true;
    }
    return false;
  }

  /**
   * A held call that an API session may read and answer: its own, or that of an API session which has ended, because
   * an application can resume a run later than that. With a `digest`, it must be that very call.
   */
  async ofApiSession(sessionId: string, id: string, digest?: string): Promise<Approval> {
    const query = this.select().where('id', '=', id);
    const rows = await (digest === undefined ? query : query.where('digest', '=', digest))
      .execute()
      .catch(this.hideLocation);
    const [approval] = await this.withSessionEnds(rows);
    if (approval?.kind === 'call' && approval.channel === 'api') {
      const owner = approval.sessionId;
      if (owner === sessionId || (await this.openAmong([owner])).size === 0) return approval;
    }
    const what = digest === undefined ? 'such approval' : 'such approval for this call';
    throw new HttpError(404, 'approval_not_found', `This session has no ${what}.`);
  }

  /** Uses up a request on the application's word, however old it is. Returns whether an approver had approved it. */
  async spendAnswered(sessionId: string, id: string, digest: string): Promise<boolean> {
    const { state, forSession } = await this.ofApiSession(sessionId, id, digest);
    if (state !== 'approved' || !forSession) await this.end(id, { state: 'used' });
    return state === 'approved';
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

  /** Ends one request, or its approval, because the call will not be tried again. */
  async withdrawOne(sessionId: string, id: string): Promise<void> {
    await this.ofApiSession(sessionId, id);
    await this.end(id, { state: 'expired', expires_at: Date.now() });
  }

  /** Expires all that belongs to sessions which are about to be deleted, so that it is deleted with them. */
  async endWithSessions(ids: string[]): Promise<void> {
    const update = this.updateUnexpired().set({ expires_at: Date.now() - 1 });
    for (const batch of chunked(ids, IDS_PER_QUERY))
      await update.where(this.store.bodyField('question', 'sessionId'), 'in', batch).execute();
  }

  /** Of several processes that try to end one request, all but one get an error. */
  private async end(id: string, change: Pick<Row, 'state'> & Partial<Row>): Promise<void> {
    const update = this.store.database.updateTable('approvals').set(change).where('id', '=', id);
    const open = update.where('state', 'in', ['pending', 'approved']);
    if ((await open.executeTakeFirst().catch(this.hideLocation)).numUpdatedRows > 0n) return;
    const row = await this.select().where('id', '=', id).executeTakeFirst().catch(this.hideLocation);
    throw alreadyEndedError(row ?? { id, state: 'expired' });
  }

  private async getMany(ids: string[]): Promise<Approval[]> {
    const rows: Row[] = [];
    for (const batch of chunked(ids, IDS_PER_QUERY))
      rows.push(...(await this.select().where('id', 'in', batch).execute()));
    return this.withSessionEnds(rows);
  }

  private async findBound(binding: ApprovalBinding, ...states: ApprovalState[]): Promise<Approval[]> {
    return (await this.rowsFor(binding.digest))
      .filter(({ subject }) => binding.subjects.includes(subject))
      .filter((row) => row.state === 'refused' || !isFromEarlierSession(row, binding))
      .map(toApproval)
      .filter(({ state }) => states.includes(state));
  }

  /** A session expires without any write, so its end is looked up whenever an approval is shown or answered. */
  private async withSessionEnds(rows: Row[]): Promise<Approval[]> {
    const sessionIds = rows.map(({ state, body }): string | undefined =>
      state === 'used' ? undefined : JSON.parse(body).openSessionId,
    );
    const open = await this.openAmong(sessionIds.flatMap((id) => id ?? []));
    return rows.map(toApproval).map((approval, index) => {
      const sessionId = sessionIds[index];
      if (sessionId === undefined || open.has(sessionId)) return approval;
      return {
        ...approval,
        state: approval.state === 'refused' ? 'refused' : 'expired',
        hasSessionEnded: true,
      };
    });
  }

  private async openAmong(ids: string[]): Promise<Set<string>> {
    if (ids.length === 0) return new Set();
    // Nothing is decrypted here, so any key will do.
    this.state ??= this.store.openState('unused');
    return (await this.state).openAmong(distinct(ids));
  }

  private rowsFor(digest: string): Promise<Row[]> {
    return this.select().where('digest', '=', digest).execute().catch(this.hideLocation);
  }

  private selectUnexpired() {
    return this.select().where('expires_at', '>', Date.now());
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
