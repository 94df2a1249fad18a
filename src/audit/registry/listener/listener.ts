import { setTimeout as sleep } from 'node:timers/promises';
import type { LocalAccount } from 'viem';
import { newRunId } from '../../../store/index.ts';
import { MantletError, messageOf, UnavailableError } from '../../../util/index.ts';
import type { AuditBundle } from '../../index.ts';
import { AUDIT_STATUSES } from '../abi.ts';
import { explain, isOutage } from '../errors.ts';
import type { AuditRecord, Registry } from '../registry.ts';
import type { Auditing } from './audit-request.ts';
import type { Job, Ledger } from './ledger.ts';
import { Scanner, type ScanOptions } from './scanner.ts';
import { MOST_RAISES, resultOf, sendResult } from './send-result.ts';

const LONGEST_BACKOFF = 60_000;
const PENDING = AUDIT_STATUSES.indexOf('Pending');

export interface ListenerOptions extends Omit<ScanOptions, 'log'> {
  registry: Registry;
  account: LocalAccount;
  ledger: Ledger;
  auditing: Auditing;
  /** Blocks on top of a request before it is audited, and on top of a result before it is final. */
  confirmations: number;
  /** Of each audit. */
  tries: number;
  /** In milliseconds. The wait before another try starts at `retryDelay`, and triples. */
  poll: number;
  retryDelay: number;
  resendAfter: number;
  /** Ends once no job is open, a result cannot be sent, or the node has not answered for this many rounds. */
  once?: { outages: number };
  /** False once the node serves another chain than the ledger's. */
  isSameChain(): Promise<boolean>;
  onEvent(event: ListenerEvent): void;
}

export interface ListenerEvent {
  stage: 'auditing' | 'audited' | 'sent' | 'settled' | 'retrying' | 'abandoned' | 'notice';
  tokenId?: number;
  auditId?: number;
  runId?: string;
  message: string;
}

/** Ends the listener, where any other error is waited out. */
class Halt extends UnavailableError {}

const inWords = (error: unknown): string => {
  const known = explain(error);
  return known instanceof MantletError ? known.shortMessage : messageOf(known);
};

/**
 * Answers a registry's requests, one at a time. Each step starts from what the store and the chain say, so the process
 * may be killed between any two lines: an audit that is stored is not run again, nor a result that is on chain sent.
 */
export class Listener {
  private readonly scanner: Scanner;

  constructor(private readonly options: ListenerOptions) {
    const log = (message: string): void => options.onEvent({ stage: 'notice', message });
    this.scanner = new Scanner(options.registry, options.ledger, { ...options, log });
  }

  private tell(stage: ListenerEvent['stage'], { tokenId, auditId, runId }: Job, message: string): void {
    this.options.onEvent({ stage, tokenId, auditId, runId, message });
  }

  private update(job: Job, changes: Partial<Job>): Promise<void> {
    return this.options.ledger.save([Object.assign(job, changes)]);
  }

  private async abandon(job: Job, problem = 'the listener was killed during each try'): Promise<void> {
    await this.update(job, { state: 'abandoned', problem });
    this.tell('abandoned', job, `Gave up, and the request stays pending: ${problem}`);
  }

  private async audit(job: Job, { manifestUrl }: AuditRecord): Promise<void> {
    const { registry, auditing, tries, retryDelay, signal } = this.options;
    if (job.tries >= tries) return this.abandon(job, job.problem);
    const { developer, agentName } = await registry.read.getAgentProfile([BigInt(job.tokenId)]);
    const { tokenId: token_id, auditId: audit_id, transaction, block } = job;
    const request = {
      chain_id: registry.node.chainId,
      registry: registry.address,
      token_id,
      audit_id,
      developer,
      transaction,
      block,
    };
    const runId = newRunId();
    await this.update(job, { runId, tries: job.tries + 1, problem: undefined });
    this.tell('auditing', job, `Auditing ${agentName}`);
    try {
      await auditing.audit({ runId, request, agentName, manifestUrl, mayRetry: job.tries < tries });
      this.tell('audited', job, `Stored as run ${runId}`);
    } catch (error) {
      if (signal.aborted) return this.update(job, { tries: job.tries - 1 });
      if (job.tries >= tries) return this.abandon(job, inWords(error));
      const wait = Math.min(retryDelay * 3 ** (job.tries - 1), 3_600_000);
      await this.update(job, { problem: inWords(error), notBefore: Date.now() + wait });
      this.tell(
        'retrying',
        job,
        `Try ${job.tries} of ${tries} failed. The next is in ${wait / 1000} s: ${job.problem}`,
      );
    }
  }

  /** A result is tried until the developer may cancel its request, since it may be a slash. Its price stops rising sooner. */
  private async send(job: Job, bundle: AuditBundle, { deadline }: AuditRecord): Promise<void> {
    const { registry, account, resendAfter, once } = this.options;
    const isSpent = job.sends > MOST_RAISES;
    const problem = job.problem ?? 'Its transaction is not mined.';
    if (isSpent && Date.now() > Number(deadline) * 1000) return this.abandon(job, problem);
    await this.update(job, { sends: job.sends + 1, problem: undefined });
    try {
      const hash = await sendResult(registry, account, job, resultOf(bundle));
      this.tell('sent', job, `Sent ${bundle.report.status} in ${hash}`);
    } catch (error) {
      await this.update(job, isOutage(error) ? { sends: job.sends - 1 } : { problem: inWords(error) });
      if (isOutage(error)) throw error;
      this.tell('retrying', job, `The result was not sent: ${job.problem}`);
      if (isSpent && once)
        throw new Halt(`A result could not be sent. ${job.problem}`, {
          hint: 'It is kept, and the next start tries again.',
        });
    }
    await this.update(job, { notBefore: Date.now() + resendAfter });
  }

  private async settleIfFinal(job: Job, confirmed: number): Promise<void> {
    const final =
      confirmed >= job.block &&
      (await this.options.registry.audit(job.tokenId, job.auditId, BigInt(confirmed)));
    if (!final || final.status === PENDING) return;
    await this.update(job, { state: 'settled', settledAt: confirmed, problem: undefined });
    this.tell(
      'settled',
      job,
      `On chain: ${[AUDIT_STATUSES[final.status], final.reasons].filter(Boolean).join(', ')}`,
    );
  }

  /** Takes one step. `busy`: there is more to do at once. `sending`: its transaction holds the nonce, so others wait. */
  private async advance(job: Job, confirmed: number): Promise<'idle' | 'busy' | 'sending'> {
    const { registry, auditing } = this.options;
    const record = await registry.audit(job.tokenId, job.auditId);
    // The node is on another fork than the scan was, and the next scan will tell.
    if (record.requestHash !== job.requestHash) return 'idle';
    if (record.status !== PENDING) return this.settleIfFinal(job, confirmed).then(() => 'idle');

    const bundle = job.runId === undefined ? undefined : await auditing.bundleOf(job.runId);
    if (Date.now() < job.notBefore) return bundle ? 'sending' : 'idle';
    await (bundle ? this.send(job, bundle, record) : this.audit(job, record));
    return 'busy';
  }

  private async round(): Promise<'done' | 'idle' | 'busy'> {
    const { registry, ledger, confirmations, isSameChain, signal } = this.options;
    if (!(await isSameChain()))
      throw new Halt('The local chain was started anew.', { hint: 'Start the listener again.' });
    const confirmed = Number(await registry.node.client.getBlockNumber()) - confirmations;
    const isRead = await this.scanner.scan(confirmed);
    const jobs = await ledger.jobs('open');
    // Results that are on their way come first.
    for (const job of jobs.sort((a, b) => Math.sign(b.sends) - Math.sign(a.sends))) {
      const outcome = await this.advance(job, confirmed).catch((error) => {
        if (isOutage(error) || error instanceof Halt || signal.aborted) throw error;
        this.tell('notice', job, inWords(error));
        return 'idle';
      });
      if (outcome !== 'idle') return outcome === 'busy' ? 'busy' : 'idle';
    }
    return isRead && jobs.every(({ state }) => state !== 'open') ? 'done' : 'idle';
  }

  /** Resolves when the signal is aborted. A node that is down is waited for, and costs no job a try. */
  async listen(): Promise<void> {
    const { signal, poll, once, onEvent } = this.options;
    for (let failures = 0; !signal.aborted; ) {
      try {
        const outcome = await this.round();
        if (failures > 0) onEvent({ stage: 'notice', message: 'The node answers again.' });
        failures = 0;
        if (outcome === 'done' && once) return;
        if (outcome === 'busy') continue;
      } catch (error) {
        if (signal.aborted) return;
        if (error instanceof Halt || ++failures === once?.outages) throw error;
        if (failures === 1) onEvent({ stage: 'notice', message: `${inWords(error)} Waiting for it.` });
      }
      await sleep(Math.max(poll, Math.min(poll * 2 ** failures, LONGEST_BACKOFF)), 0, { signal }).catch(
        () => {},
      );
    }
  }
}
