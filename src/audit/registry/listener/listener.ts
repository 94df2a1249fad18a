import { setTimeout as sleep } from 'node:timers/promises';
import type { LocalAccount } from 'viem';
import { newRunId } from '../../../store/index.ts';
import { MantletError, messageOf, UnavailableError } from '../../../util/index.ts';
import { auditsIn, type SavedBundle, saveAuditBundle } from '../../index.ts';
import { AUDIT_STATUSES, PENDING } from '../abi.ts';
import { explainChainError, isNodeOutage } from '../errors.ts';
import type { ChainAuditRecord, Registry } from '../registry.ts';
import { auditRequest, type RequestAuditor } from './audit-request.ts';
import { type JobStore, type ListenerJob, openJobStore } from './job-store.ts';
import { createScanner } from './scanner.ts';
import { MAX_FEE_INCREASES, sendResult } from './send-result.ts';

const MAX_POLL_BACKOFF_MS = 60_000;
const MAX_RETRY_DELAY_MS = 3_600_000;
const MAX_OUTAGES_WITH_ONCE = 5;

/** docs/reference/chain.md describes these under the flags of `chain listen`. */
interface ListenerOptions extends RequestAuditor {
  registry: Registry;
  account: LocalAccount;
  confirmations: number;
  maxBlocks: number;
  tries: number;
  pollMs: number;
  retryDelayMs: number;
  resendAfterMs: number;
  retryAbandoned?: boolean;
  /** Ends when no job is open, a result cannot be sent, or the node has failed several polls in a row. */
  once?: boolean;
  onEvent(event: ListenerEvent): void;
}

export interface ListenerEvent extends Partial<Pick<ListenerJob, 'tokenId' | 'auditId' | 'runId'>> {
  stage: 'auditing' | 'audited' | 'sent' | 'settled' | 'retrying' | 'abandoned' | 'notice';
  message: string;
}

/** Ends the listener. After any other error, it waits and tries again. */
class FatalError extends UnavailableError {}

function describe(error: unknown): string {
  const explained = explainChainError(error);
  return explained instanceof MantletError ? explained.shortMessage : messageOf(explained);
}

/**
 * Answers a registry's requests, one at a time. Each step starts from what the store and the chain say, so the process
 * may be killed at any point: a stored audit is not run again, and a result that is on chain is not sent again.
 */
async function listen(jobStore: JobStore, options: ListenerOptions): Promise<void> {
  const { registry, account, store, home, key, signal, onEvent } = options;
  const { confirmations, maxBlocks, tries, pollMs, retryDelayMs, resendAfterMs, once } = options;
  const log = (message: string): void => onEvent({ stage: 'notice', message });
  const fromBlock = Number(await registry.read.deploymentBlock());
  const scan = createScanner(registry, jobStore, { fromBlock, maxBlocks, signal, log });

  function emit(stage: ListenerEvent['stage'], job: ListenerJob, message: string): void {
    const { tokenId, auditId, runId } = job;
    onEvent({ stage, tokenId, auditId, runId, message });
  }

  function update(job: ListenerJob, changes: Partial<ListenerJob>): Promise<void> {
    return jobStore.save([Object.assign(job, changes)]);
  }

  async function abandon(job: ListenerJob, problem = 'the listener was killed during each try') {
    await update(job, { state: 'abandoned', problem });
    emit('abandoned', job, `Gave up, and the request stays pending: ${problem}`);
  }

  async function auditJob(job: ListenerJob, { manifestUrl }: ChainAuditRecord): Promise<void> {
    if (job.tries >= tries) return abandon(job, job.problem);
    const { developer, agentName: expectedName } = await registry.read.getAgentProfile([BigInt(job.tokenId)]);
    const { tokenId: token_id, auditId: audit_id, transaction, block } = job;
    const chain = { chain_id: registry.node.chainId, registry: registry.address };
    const request = { ...chain, token_id, audit_id, developer, transaction, block };
    const runId = newRunId();
    await update(job, { runId, tries: job.tries + 1, problem: undefined });
    emit('auditing', job, `Auditing ${expectedName}`);
    const mayRetry = job.tries < tries;
    try {
      await auditRequest(options, runId, { request, expectedName, manifestUrl, mayRetry });
      emit('audited', job, `Stored as audit ${runId}`);
    } catch (error) {
      if (signal.aborted) return update(job, { tries: job.tries - 1 });
      if (!mayRetry) return abandon(job, describe(error));
      const delay = Math.min(retryDelayMs * 3 ** (job.tries - 1), MAX_RETRY_DELAY_MS);
      await update(job, { problem: describe(error), notBefore: Date.now() + delay });
      const message = `Try ${job.tries} of ${tries} failed. The next is in ${delay / 1000} s: ${job.problem}`;
      emit('retrying', job, message);
    }
  }

  /** A result may be a slash, so it is sent again and again until the developer may cancel the request. */
  async function send(job: ListenerJob, bundle: SavedBundle, { deadline }: ChainAuditRecord): Promise<void> {
    const isAtMaxFee = job.sends > MAX_FEE_INCREASES;
    if (isAtMaxFee && Date.now() > Number(deadline) * 1000)
      return abandon(job, job.problem ?? 'Its transaction was not mined.');
    await update(job, { sends: job.sends + 1, problem: undefined });
    try {
      const hash = await sendResult(registry, account, job, bundle);
      emit('sent', job, `Sent ${bundle.report.status} in ${hash}`);
    } catch (error) {
      await update(job, isNodeOutage(error) ? { sends: job.sends - 1 } : { problem: describe(error) });
      if (isNodeOutage(error)) throw error;
      emit('retrying', job, `The result was not sent: ${job.problem}`);
      const hint = 'It is stored, and the listener tries again at its next start.';
      if (isAtMaxFee && once) throw new FatalError(`A result could not be sent. ${job.problem}`, { hint });
    }
    await update(job, { notBefore: Date.now() + resendAfterMs });
  }

  async function settleIfFinal(job: ListenerJob, confirmedBlock: number): Promise<void> {
    if (confirmedBlock < job.block) return;
    const { status, reasons } = await registry.audit(job.tokenId, job.auditId, confirmedBlock);
    if (status === PENDING) return;
    const isCancelled = AUDIT_STATUSES[status] === 'Cancelled';
    await update(job, { state: 'settled', settledAt: confirmedBlock, isCancelled, problem: undefined });
    emit('settled', job, `On chain: ${[AUDIT_STATUSES[status], reasons].filter(Boolean).join(', ')}`);
  }

  /** Takes one step. `busy`: there is more to do at once. `sending`: its transaction has the nonce, so other jobs wait. */
  async function advance(job: ListenerJob, confirmedBlock: number): Promise<'idle' | 'busy' | 'sending'> {
    const record = await registry.audit(job.tokenId, job.auditId);
    // The node is on another fork than it was during the scan. The next scan sorts that out.
    if (record.requestHash !== job.requestHash) return 'idle';
    if (record.status !== PENDING) return settleIfFinal(job, confirmedBlock).then(() => 'idle');

    const audit = job.runId === undefined ? undefined : await auditsIn(store).get(job.runId);
    const bundle = audit && saveAuditBundle(home, audit, key);
    if (Date.now() < job.notBefore) return bundle ? 'sending' : 'idle';
    await (bundle ? send(job, bundle, record) : auditJob(job, record));
    return 'busy';
  }

  async function poll(): Promise<'done' | 'idle' | 'busy' | 'sending'> {
    if ((await openJobStore(store, registry)).id !== jobStore.id)
      throw new FatalError('The local chain was restarted.', { hint: 'Start the listener again.' });
    const confirmedBlock = Number(await registry.node.client.getBlockNumber()) - confirmations;
    const isUpToDate = await scan(confirmedBlock);
    const jobs = await jobStore.jobs('open');
    // Jobs whose result has been sent come first.
    for (const job of jobs.sort((a, b) => Math.sign(b.sends) - Math.sign(a.sends))) {
      const outcome = await advance(job, confirmedBlock).catch((error) => {
        if (isNodeOutage(error) || error instanceof FatalError || signal.aborted) throw error;
        emit('notice', job, describe(error));
        return 'idle' as const;
      });
      if (outcome !== 'idle') return outcome;
    }
    return isUpToDate && jobs.every(({ state }) => state !== 'open') ? 'done' : 'idle';
  }

  log(`Listening to ${registry.address} on chain ${registry.node.chainId}.`);
  // While the node is down this waits, and no job loses a try.
  for (let failures = 0; !signal.aborted; ) {
    try {
      const outcome = await poll();
      if (failures > 0) log('The node answers again.');
      failures = 0;
      if (outcome === 'done' && once) return;
      if (outcome === 'busy') continue;
    } catch (error) {
      if (signal.aborted) return;
      failures++;
      if (error instanceof FatalError || (once && failures === MAX_OUTAGES_WITH_ONCE)) throw error;
      if (failures === 1) log(`${describe(error)} Waiting for it.`);
    }
    const delay = Math.max(pollMs, Math.min(pollMs * 2 ** failures, MAX_POLL_BACKOFF_MS));
    await sleep(delay, 0, { signal }).catch(() => {});
  }
}

/** Runs the only listener for this registry and store. Returns the jobs that are abandoned when it ends. */
export async function runListener(options: ListenerOptions): Promise<ListenerJob[]> {
  const { store, registry, account, retryAbandoned } = options;
  const operator = await registry.read.operator();
  if (operator !== account.address)
    throw new MantletError(`The registry's operator is ${operator}, not ${account.address}.`, {
      hint: "Give the operator's key.",
    });
  const jobStore = await openJobStore(store, registry);
  const lock = await store.locks.take(`listener-${jobStore.id}`, 'Another listener is on this registry.');
  try {
    for (const job of await jobStore.jobs('abandoned')) {
      // A job whose request has since been cancelled or answered is always reopened, so that it gets settled.
      if (retryAbandoned || (await registry.audit(job.tokenId, job.auditId)).status !== PENDING)
        await jobStore.save([{ ...job, state: 'open', tries: 0, sends: 0, notBefore: 0 }]);
    }
    await listen(jobStore, { ...options, signal: AbortSignal.any([options.signal, lock.signal]) });
    return await jobStore.jobs('abandoned');
  } finally {
    await lock.release();
  }
}
