import { jobStoreIn } from '../../src/audit/registry/listener/job-store.ts';
import { catalogOf } from '../../src/bench/index.ts';
import { Approvals } from '../../src/sessions/index.ts';
import { PinStore } from '../../src/sessions/pin-store.ts';
import { openStore } from '../../src/store/index.ts';
import { runInProcess } from './in-process.ts';

/** All that the store of `cwd` and `env` holds, as its user gets it back. `names` says where the rest of it is. */
export async function readEverything({ cwd, env }, { registry, pin, approval }) {
  const linesOf = async (command) => {
    const { stdout, stderr } = await runInProcess(command, { cwd, env });
    if (stderr) throw new Error(stderr);
    return stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  };
  const runs = [];
  for (const { runId, audit } of await linesOf('runs --json'))
    runs.push({
      report: await linesOf(`report ${runId} --format json`),
      ...(!audit && {
        trials: await linesOf(`report ${runId} --format jsonl`),
        gate: (await linesOf(`gate ${runId} --json`))[0].result_hash,
      }),
    });
  const store = await openStore(`${cwd}/.mantlet`, env);
  const stored = {
    runs,
    sessions: await linesOf('sessions export'),
    approval: { ...(await new Approvals(store).get(approval)), state: null },
    pin: (await new PinStore(store).pinNew(new Map([[pin, 'it was lost']]))).get(pin),
    catalog: await Promise.all(['cases', 'targets', 'profiles'].map((kind) => catalogOf(store).list(kind))),
    webhooks: [
      await store.database.selectFrom('webhooks').selectAll().execute(),
      await store.database.selectFrom('webhook_cursor').selectAll().execute(),
    ],
    ledger: [await jobStoreIn(store, registry).jobs(), await jobStoreIn(store, registry).checkpoints()],
  };
  await store.close();
  return JSON.parse(JSON.stringify(stored));
}

/** A stored session that was last active `days` ago, for `JournalStore.append`. */
export const aged = (id, days, about) => ({
  session: { id, activeAt: Date.now() - days * 86_400_000, ...about },
  events: [{ event: { event: 'answer', content: id } }],
});
