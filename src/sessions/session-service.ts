import { createHmac, randomBytes } from 'node:crypto';
import { type Guard, settingsOf } from '../guard/index.ts';
import { Refusal } from '../util/http/index.ts';
import { lineOf, StorageError, withTimeout } from '../util/index.ts';
import { Journal } from './journal/journal-writer.ts';
import type {
  Approval,
  ApprovalRequests,
  Binding,
  JournalStore,
  PinStore,
  Question,
  SharedState,
} from './records.ts';

export interface SessionServiceOptions {
  guard: Guard;
  store: {
    journal: JournalStore;
    approvals: ApprovalRequests;
    pins: PinStore;
    cluster?: unknown;
  };
  state: SharedState;
  /** How long its sessions are to be stored, if the user has said. */
  keepDays: number | undefined;
  /** Keys every digest, so that none can be used to guess a secret. */
  key: string;
  /** Tells the operator. The text may be hostile. */
  log: (message: string) => void;
}

/** In milliseconds. On one machine, only a lock makes a write wait. */
const JOURNAL_WAIT = { local: 100, cluster: 10_000 };
const HOUR = 3_600_000;
/** How long a question waits for its answer. */
const PATIENCE = { call: HOUR, 'tool-change': 30 * 24 * HOUR };

/** What the proxy, the gateway and the API share: one guard, its journal, and the questions for a person. */
export class SessionService {
  readonly guard: Guard;
  readonly store: SessionServiceOptions['store'];
  readonly state: SharedState;
  readonly keepDays: number | undefined;
  readonly log: SessionServiceOptions['log'];
  readonly journal: Journal;
  private readonly key: string;

  constructor({ guard, store, state, keepDays, key, log }: SessionServiceOptions) {
    this.state = state;
    this.keepDays = keepDays;
    this.guard = guard;
    this.store = store;
    this.key = key;
    this.log = log;
    this.journal = new Journal(store.journal, log);
  }

  /** The agent is told why its call is held, and need not learn where the store is. */
  private readonly hidePlace = (error: unknown): never => {
    if (!(error instanceof StorageError)) throw error;
    this.log(lineOf(error));
    throw Refusal.from(error);
  };

  /** Waits for what is due to be stored, but not for a locked store: the journal goes on trying. */
  async writeJournal(): Promise<void> {
    const wait = JOURNAL_WAIT[this.store.cluster ? 'cluster' : 'local'];
    await withTimeout(wait, () => this.journal.write()).catch(() => {});
  }

  digest(text: string): string {
    return createHmac('sha256', this.key).update(text).digest('hex');
  }

  /** The approvals for a digest that belong to any of `subjects`. */
  async approvalsFor(digest: string, subjects: readonly string[]): Promise<Approval[]> {
    const approvals = await this.store.approvals.withDigest(digest).catch(this.hidePlace);
    return approvals.filter(({ subject }) => subjects.includes(subject));
  }

  /** A person's refusal of this digest that still stands, for a subject that `applies`. */
  async refusalOf(digest: string, applies: (subject: string) => boolean): Promise<Approval | undefined> {
    const approvals = await this.store.approvals.withDigest(digest).catch(this.hidePlace);
    return approvals.find(({ state, subject }) => state === 'refused' && applies(subject));
  }

  /** Uses up an approval, if there is one. */
  async spend(digest: string, subjects: readonly string[]): Promise<boolean> {
    for (const { id, state } of await this.approvalsFor(digest, subjects)) {
      if (state === 'approved' && (await this.store.approvals.use(id).catch(this.hidePlace))) return true;
    }
    return false;
  }

  /** Puts a question to a person, unless it is already open or was refused. The last subject is the current one. */
  async ask(question: Question, digest: string, subjects: readonly string[]): Promise<Approval> {
    const earlier = await this.approvalsFor(digest, subjects);
    const standing = earlier.find(({ state }) => state === 'pending' || state === 'refused');
    if (standing) return standing;

    const askedAt = Date.now();
    const patience = PATIENCE[question.kind];
    const id = randomBytes(5).toString('hex');
    const approval: Approval = { ...question, id, state: 'pending', askedAt, expiresAt: askedAt + patience };
    const binding: Binding = { digest, subject: subjects.at(-1) ?? '' };
    const { approvalSeconds } = settingsOf(this.guard).policy.tuning;
    await this.store.approvals.add(
      approval,
      binding,
      question.kind === 'call' ? approvalSeconds * 1000 : patience,
    );
    return approval;
  }
}
