import type { Store } from '../../../store/index.ts';
import type { Registry } from '../registry.ts';

/** A block up to which the listener has read the logs. */
export interface BlockCheckpoint {
  number: number;
  hash: string;
  /** The registry's own count of requests showed that none up to this block was missed. */
  isWhole?: boolean;
}

/** The listener's progress with one request. */
export interface ListenerJob {
  requestHash: `0x${string}`;
  tokenId: number;
  auditId: number;
  block: number;
  transaction: string;
  /** `settled`: it is final on chain. `abandoned`: it has no tries left. `dropped`: a reorganisation undid it. */
  state: 'open' | 'settled' | 'abandoned' | 'dropped';
  /** The id of its audit, which is chosen before the audit begins. */
  runId?: string;
  /** These two are counted before each attempt, so that one which kills the listener counts too. */
  tries: number;
  sends: number;
  /** The time of the next attempt, in Unix milliseconds. */
  notBefore: number;
  /** The confirmed block at which the request was seen to be no longer pending. */
  settledAt?: number;
  /** It was settled with no result, so the registry's pages do not show its audit. */
  isCancelled?: boolean;
  problem?: string;
}

export type JobStore = ReturnType<typeof jobStoreIn>;

/** The jobs and checkpoints of the listener for the registry with this `id`. */
export function jobStoreIn({ database }: Store, id: string) {
  const jobRows = database.selectFrom('chain_jobs').where('registry', '=', id);
  return {
    id,

    async checkpoints(): Promise<BlockCheckpoint[]> {
      const cursors = database.selectFrom('chain_cursors').where('registry', '=', id);
      return JSON.parse((await cursors.select('body').executeTakeFirst())?.body ?? '[]');
    },

    async job(requestHash: string): Promise<ListenerJob | undefined> {
      const row = await jobRows.select('body').where('id', '=', requestHash).executeTakeFirst();
      return row && JSON.parse(row.body);
    },

    /** Counts the jobs that are not dropped. */
    async count(): Promise<number> {
      const query = jobRows.select(database.fn.countAll().as('total')).where('state', '!=', 'dropped');
      return Number((await query.executeTakeFirstOrThrow()).total);
    },

    /** Oldest first. */
    async jobs(state?: ListenerJob['state']): Promise<ListenerJob[]> {
      const rows = await (state ? jobRows.where('state', '=', state) : jobRows).select('body').execute();
      const jobs: ListenerJob[] = rows.map(({ body }) => JSON.parse(body));
      return jobs.sort((a, b) => a.block - b.block || a.tokenId - b.tokenId || a.auditId - b.auditId);
    },

    async save(jobs: ListenerJob[], checkpoints?: BlockCheckpoint[]): Promise<void> {
      await database.transaction().execute(async (transaction) => {
        for (const job of jobs) {
          const fields = { state: job.state, body: JSON.stringify(job) };
          await transaction
            .insertInto('chain_jobs')
            .values({ registry: id, id: job.requestHash, ...fields })
            .onConflict((conflict) => conflict.columns(['registry', 'id']).doUpdateSet(fields))
            .execute();
        }
        if (!checkpoints) return;
        const body = JSON.stringify(checkpoints);
        await transaction
          .insertInto('chain_cursors')
          .values({ registry: id, body })
          .onConflict((conflict) => conflict.column('registry').doUpdateSet({ body }))
          .execute();
      });
    },
  };
}

/** A restarted local chain has the same chain id and addresses, so its first block's hash is part of the id. */
export async function openJobStore(store: Store, { node, address }: Registry): Promise<JobStore> {
  const genesis = node.isDev ? `-${(await node.client.getBlock({ blockNumber: 0n })).hash.slice(2, 14)}` : '';
  return jobStoreIn(store, `${node.chainId}-${address.toLowerCase()}${genesis}`);
}
