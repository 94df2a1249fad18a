import { BlockNotFoundError } from 'viem';
import { plural } from '../../../util/index.ts';
import { REGISTRY_ABI } from '../abi.ts';
import type { Registry } from '../registry.ts';
import type { Checkpoint, Job, Ledger } from './ledger.ts';

/** A reorganisation below the oldest is met by reading the registry from its start. */
const CHECKPOINTS_KEPT = 128;
/** A refusal may have been about something else, so a wider range is tried again after this many. */
const WIDEN_AFTER = 8;

export interface ScanOptions {
  fromBlock: number;
  /** In one request for logs. */
  maxBlocks: number;
  signal: AbortSignal;
  log(message: string): void;
}

/** Turns a registry's logs into jobs, and takes back what a reorganisation undoes. */
export class Scanner {
  private span: number;
  private successes = 0;
  /** Below `maxBlocks` while logs are read again, since some nodes cut a long answer short and give no error. */
  private ceiling: number;
  /** The widest range since the logs were last counted. */
  private widest = 1;

  constructor(
    private readonly registry: Registry,
    private readonly ledger: Ledger,
    private readonly options: ScanOptions,
  ) {
    this.span = options.maxBlocks;
    this.ceiling = options.maxBlocks;
  }

  private async hashAt(number: number): Promise<string | undefined> {
    try {
      return (await this.registry.node.client.getBlock({ blockNumber: BigInt(number) })).hash;
    } catch (error) {
      if (error instanceof BlockNotFoundError) return undefined;
      throw error;
    }
  }

  private async stands(checkpoint: Checkpoint | undefined): Promise<boolean> {
    return !checkpoint || (await this.hashAt(checkpoint.number)) === checkpoint.hash;
  }

  /** A job keeps its audit, so a request that comes back gets the same result. */
  private async rewind(): Promise<Checkpoint[]> {
    const checkpoints = await this.ledger.checkpoints();
    const { length } = checkpoints;
    while (!(await this.stands(checkpoints.at(-1)))) checkpoints.pop();
    if (checkpoints.length === length) return checkpoints;

    const last = checkpoints.at(-1)?.number ?? -1;
    const undone = (await this.ledger.jobs()).flatMap((job): Job[] => {
      if (job.block > last) return [{ ...job, state: 'dropped' }];
      return job.state === 'settled' && (job.settledAt ?? 0) > last
        ? [{ ...job, state: 'open', sends: 0, notBefore: 0 }]
        : [];
    });
    await this.ledger.save(undone, checkpoints);
    this.options.log(
      `The chain was reorganised, or the node lags. Reading again from block ${Math.max(last + 1, this.options.fromBlock)}.`,
    );
    return checkpoints;
  }

  private async jobsIn(from: number, to: number): Promise<Job[]> {
    const { node, address } = this.registry;
    const range = { fromBlock: BigInt(from), toBlock: BigInt(to) };
    const logs = await node.client.getContractEvents({
      abi: REGISTRY_ABI,
      address,
      eventName: 'AuditQueued',
      strict: true,
      ...range,
    });
    const jobs: Job[] = [];
    for (const { args, blockNumber, transactionHash: transaction } of logs) {
      const { requestHash, tokenId, auditId } = args;
      const { runId, tries = 0, state = 'dropped' } = (await this.ledger.job(requestHash)) ?? {};
      if (state !== 'dropped') continue;
      const place = {
        tokenId: Number(tokenId),
        auditId: Number(auditId),
        block: Number(blockNumber),
        transaction,
      };
      jobs.push({ requestHash, ...place, state: 'open', runId, tries, sends: 0, notBefore: 0 });
    }
    return jobs;
  }

  /** Behind a load balancer, the logs may have come from a node that did not have the blocks yet. */
  private async checkWhole(checkpoints: Checkpoint[]): Promise<boolean> {
    const last = checkpoints.at(-1);
    if (!last || last.isWhole) return true;
    const made = await this.registry.read.totalRequests({ blockNumber: BigInt(last.number) });
    const missed = Number(made) - (await this.ledger.count());
    if (missed > 0)
      this.options.log(`The node's logs lacked ${plural(missed, 'request')}. Reading them again.`);
    this.ceiling = missed > 0 ? Math.ceil(this.widest / 2) : this.options.maxBlocks;
    this.span = Math.min(this.span, this.ceiling);
    this.widest = 1;
    const whole = checkpoints.slice(0, checkpoints.findLastIndex(({ isWhole }) => isWhole) + 1);
    await this.ledger.save([], missed > 0 ? whole : checkpoints.with(-1, { ...last, isWhole: true }));
    return missed <= 0;
  }

  /** Reads up to the block `confirmed`. False if it did not get there, and must be called again. */
  async scan(confirmed: number): Promise<boolean> {
    let checkpoints = await this.rewind();
    for (;;) {
      this.options.signal.throwIfAborted();
      const last = checkpoints.at(-1);
      const from = last ? last.number + 1 : this.options.fromBlock;
      if (from > confirmed) return this.checkWhole(checkpoints);
      const number = Math.min(confirmed, from + this.span - 1);
      const hash = await this.hashAt(number);
      const jobs = await this.jobsIn(from, number).catch((error) => {
        // A node refuses a wide range with any error code or status, a timeout or a closed connection.
        // If it is down, the next request for a block says so.
        if (number === from) throw error;
        this.span = Math.ceil((number - from + 1) / 2);
        this.successes = 0;
        return undefined;
      });
      if (!jobs) continue;
      this.widest = Math.max(this.widest, number - from + 1);
      if (++this.successes % WIDEN_AFTER === 0) this.span = Math.min(2 * this.span, this.ceiling);
      // The logs are those of this very block and its ancestors only if neither end has moved.
      if (!hash || !(await this.stands(last)) || !(await this.stands({ number, hash }))) return false;
      checkpoints = [...checkpoints, { number, hash }].slice(-CHECKPOINTS_KEPT);
      await this.ledger.save(jobs, checkpoints);
    }
  }
}
