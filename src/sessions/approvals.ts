import type { Selectable } from 'kysely';
import type { Store, Tables } from '../store/index.ts';
import type { Approval, ApprovalRequests } from './records.ts';

type Row = Selectable<Tables['approvals']>;

function toApproval({ id, state, expires_at, body }: Row): Approval {
  const hasExpired = state !== 'used' && expires_at <= Date.now();
  return { ...JSON.parse(body).question, id, state: hasExpired ? 'expired' : state, expiresAt: expires_at };
}

export function approvalsIn({ database }: Store): ApprovalRequests {
  const all = database.selectFrom('approvals').selectAll();
  const rowOf = (id: string): Promise<Row | undefined> => all.where('id', '=', id).executeTakeFirst();
  const unexpired = (id: string) =>
    database.updateTable('approvals').where('id', '=', id).where('expires_at', '>', Date.now());

  const get: ApprovalRequests['get'] = async (id) => {
    const row = await rowOf(id);
    return row && toApproval(row);
  };

  return {
    get,

    async add({ id, state, expiresAt, ...question }, binding, lifetime) {
      const body = JSON.stringify({ question, lifetime });
      await database
        .insertInto('approvals')
        .values({ id, ...binding, state, expires_at: expiresAt, body })
        .execute();
    },

    withDigest: async (digest) =>
      (await all.where('digest', '=', digest).execute()).map((row) => ({
        ...toApproval(row),
        subject: row.subject,
        digest,
      })),

    pending: async () =>
      (await all.where('state', '=', 'pending').where('expires_at', '>', Date.now()).execute())
        .map(toApproval)
        .sort((a, b) => a.askedAt - b.askedAt),

    async answer(id, state) {
      const row = await rowOf(id);
      if (!row) return undefined;
      await unexpired(id)
        .where('state', 'not in', ['used', state])
        .set({ state, expires_at: Date.now() + JSON.parse(row.body).lifetime })
        .execute();
      return get(id);
    },

    async use(id) {
      const result = await unexpired(id)
        .where('state', '=', 'approved')
        .set({ state: 'used' })
        .executeTakeFirst();
      return result.numUpdatedRows > 0n;
    },

    async withdraw(subject) {
      await database
        .updateTable('approvals')
        .where('subject', '=', subject)
        .where('state', '=', 'pending')
        .set({ expires_at: Date.now() })
        .execute();
    },
  };
}
