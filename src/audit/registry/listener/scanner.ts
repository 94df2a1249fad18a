import { BlockNotFoundError } from 'viem';
import { plural } from '../../../util/index.ts';
import { REGISTRY_ABI as abi } from '../abi.ts';
import type { Registry } from '../registry.ts';
import type { BlockCheckpoint, JobStore, ListenerJob } from './job-store.ts';

/** After a reorganisation that is deeper than the oldest checkpoint, the registry is read from its first block. */
const MAX_CHECKPOINTS = 128;
/** A node may have refused a range for another reason, so a wider one is tried after this many successes. */
const WIDEN_AFTER = 8;

type ScanOptions = { fromBlock: number; maxBlocks: number; signal: AbortSignal; log(text: string): void };

/** Returns a function that turns a registry's logs into jobs, and undoes what a reorganisation undoes. */
export function createScanner(registry: Registry, jobStore: JobStore, options: ScanOptions) {
  const { fromBlock, maxBlocks, signal, log } = options;
  /** The number of blocks in the next request for logs. */
  let range = maxBlocks;
  let successes = 0;
  /** This is below `maxBlocks` while logs are read again, because some nodes cut a long answer short with no error. */
  let maxRange = maxBlocks;
  /** The widest range since the requests were last counted. */
  let widestRange = 1;

  function hashAt(number: number): Promise<string | undefined> {
    return registry.node.client.getBlock({ blockNumber: BigInt(number) }).then(
      ({ hash }) => hash,
      (error) => (error instanceof BlockNotFoundError ? undefined : Promise.reject(error)),
    );
  }

  async function isOnChain(checkpoint: BlockCheckpoint | undefined): Promise<boolean> {
    return !checkpoint || (await hashAt(checkpoint.number)) === checkpoint.hash;
  }

  /** A dropped job keeps its audit, so a request that comes back gets the same result. */
  async function undoReorganisation(): Promise<BlockCheckpoint[]> {
    const checkpoints = await jobStore.checkpoints();
    const { length } = checkpoints;
    while (!(await isOnChain(checkpoints.at(-1)))) checkpoints.pop();
    if (checkpoints.length === length) return checkpoints;

    const last = checkpoints.at(-1)?.number ?? -1;
    const undone = (await jobStore.jobs()).flatMap((job): ListenerJob[] => {
      if (job.block > last) return [{ ...job, state: 'dropped' }];
      const isResultUndone = job.state === 'settled' && (job.settledAt ?? 0) > last;
      return isResultUndone ? [{ ...job, state: 'open', sends: 0, notBefore: 0 }] : [];
    });
    await jobStore.save(undone, checkpoints);
    const from = Math.max(last + 1, fromBlock);
    log(`The chain was reorganised, or the node lags. Reading again from block ${from}.`);
    return checkpoints;
  }

  async function readNewJobs(from: number, to: number): Promise<ListenerJob[]> {
    const { node, address } = registry;
    const filter = { abi, address, fromBlock: BigInt(from), toBlock: BigInt(to) };
    const logs = await node.client.getContractEvents({ ...filter, eventName: 'AuditQueued', strict: true });
    const jobs: ListenerJob[] = [];
    for (const { args, blockNumber, transactionHash: transaction } of logs) {
      const { requestHash } = args;
      const { runId, tries = 0, state = 'dropped' } = (await jobStore.job(requestHash)) ?? {};
      if (state !== 'dropped') continue;
      const ids = { requestHash, tokenId: Number(args.tokenId), auditId: Number(args.auditId) };
      const block = Number(blockNumber);
      jobs.push({ ...ids, block, transaction, state: 'open', runId, tries, sends: 0, notBefore: 0 });
    }
    return jobs;
  }

  /** Behind a load balancer, the logs may have come from a node that did not have the blocks yet. */
  async function checkNoneMissed(checkpoints: BlockCheckpoint[]): Promise<boolean> {
    const last = checkpoints.at(-1);
    if (!last || last.isWhole) return true;
    const total = await registry.read.totalRequests({ blockNumber: BigInt(last.number) });
    const missed = Number(total) - (await jobStore.count());
    if (missed > 0) log(`The node's logs lacked ${plural(missed, 'request')}. Reading them again.`);
    maxRange = missed > 0 ? Math.ceil(widestRange / 2) : maxBlocks;
    range = Math.min(range, maxRange);
    widestRange = 1;
    const checked = checkpoints.slice(0, checkpoints.findLastIndex(({ isWhole }) => isWhole) + 1);
    await jobStore.save([], missed > 0 ? checked : checkpoints.with(-1, { ...last, isWhole: true }));
    return missed <= 0;
  }

  /** Reads the logs up to `confirmedBlock`. Returns false if it did not get there, and must be called again. */
  return async function scan(confirmedBlock: number): Promise<boolean> {
    let checkpoints = await undoReorganisation();
    for (;;) {
      signal.throwIfAborted();
      const last = checkpoints.at(-1);
      const from = last ? last.number + 1 : fromBlock;
      if (from > confirmedBlock) return checkNoneMissed(checkpoints);
      const to = Math.min(confirmedBlock, from + range - 1);
      const hash = await hashAt(to);
      const jobs = await readNewJobs(from, to).catch((error) => {
        // Nodes refuse a wide range with all kinds of errors. If this one is down, the next request for a block fails.
        if (to === from) throw error;
        range = Math.ceil((to - from + 1) / 2);
        successes = 0;
      });
      if (!jobs) continue;
      widestRange = Math.max(widestRange, to - from + 1);
      if (++successes % WIDEN_AFTER === 0) range = Math.min(2 * range, maxRange);
      // The logs are from this block and its ancestors only if neither end of the range changed meanwhile.
      if (!hash || !(await isOnChain(last)) || !(await isOnChain({ number: to, hash }))) return false;
      checkpoints = [...checkpoints, { number: to, hash }].slice(-MAX_CHECKPOINTS);
      await jobStore.save(jobs, checkpoints);
    }
  };
}
