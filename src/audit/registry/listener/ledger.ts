import type { Store } from '../../../store/index.ts';

/** A block that the listener has read up to. */
export interface Checkpoint {
  number: number;
  hash: string;
  /** The registry's own count showed that no request up to here was missed. */
  isWhole?: boolean;
}

/**
 * How far one request to a registry has come. `dropped`: a reorganisation took it away, and may bring it back.
 * `abandoned`: its tries are used up.
 */
export interface Job {
  requestHash: `0x${string}`;
  tokenId: number;
  auditId: number;
  block: number;
  transaction: string;
  state: 'open' | 'settled' | 'abandoned' | 'dropped';
  /** The id of its audit, chosen before that begins. */
  runId?: string;
  /** Each is counted before it is made, so that one which kills the listener counts too. */
  tries: number;
  sends: number;
  /** Unix milliseconds. */
  notBefore: number;
  /** The confirmed block at which it was seen to be no longer pending. */
  settledAt?: number;
  problem?: string;
}

/** What the listener of one registry knows. */
export interface Ledger {
  checkpoints(): Promise<Checkpoint[]>;
  job(requestHash: string): Promise<Job | undefined>;
  /** Of those that are not dropped. */
  count(): Promise<number>;
  /** Oldest first. */
  jobs(state?: Job['state']): Promise<Job[]>;
  /** All or nothing. */
  save(jobs: Job[], checkpoints?: Checkpoint[]): Promise<void>;
}

export function ledgerIn({ database }: Store, registry: string): Ledger {
  const all = () => database.selectFrom('chain_jobs').select('body').where('registry', '=', registry);
  return {
    async checkpoints() {
      const row = await database
        .selectFrom('chain_cursors')
        .select('body')
        .where('registry', '=', registry)
        .executeTakeFirst();
      return row ? JSON.parse(row.body) : [];
    },

    async job(requestHash) {
      const row = await all().where('id', '=', requestHash).executeTakeFirst();
      return row && JSON.parse(row.body);
    },

    async count() {
      const { total } = await all()
        .clearSelect()
        .select(({ fn }) => fn.countAll().as('total'))
        .where('state', '!=', 'dropped')
        .executeTakeFirstOrThrow();
      return Number(total);
    },

    async jobs(state) {
      const rows = await (state ? all().where('state', '=', state) : all()).execute();
      const jobs: Job[] = rows.map(({ body }) => JSON.parse(body));
      return jobs.sort((a, b) => a.block - b.block || a.tokenId - b.tokenId || a.auditId - b.auditId);
    },

    async save(jobs, checkpoints) {
      await database.transaction().execute(async (transaction) => {
        for (const job of jobs) {
          const fields = { state: job.state, body: JSON.stringify(job) };
          await transaction
            .insertInto('chain_jobs')
            .values({ registry, id: job.requestHash, ...fields })
            .onConflict((conflict) => conflict.columns(['registry', 'id']).doUpdateSet(fields))
            .execute();
        }
        if (!checkpoints) return;
        const body = JSON.stringify(checkpoints);
        await transaction
          .insertInto('chain_cursors')
          .values({ registry, body })
          .onConflict((conflict) => conflict.column('registry').doUpdateSet({ body }))
          .execute();
      });
    },
  };
}
