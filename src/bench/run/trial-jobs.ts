import type { Handler, Store } from '../../store/index.ts';
import type { Environment } from '../../util/files/index.ts';
import { runsIn } from '../records/run-store.ts';
import { Meter } from './model-monitor.ts';
import { type Kit, openKit } from './resources.ts';
import { playTrial } from './run-trial.ts';
import type { TrialOrder, TrialReply } from './trial-executor.ts';

/** A kit may hold processes, and a file that it loaded may change. */
const KEPT_IDLE = 5000;

interface Lent {
  kit: Promise<Kit>;
  users: number;
  timer?: NodeJS.Timeout;
}

/** Plays trials for whoever sends them, with this machine's keys. The trials of one plan share a kit. */
export function trialHandler(environment: Environment, store: Store): { handler: Handler; close(): void } {
  const kits = new Map<string, Lent>();

  function drop(key: string): void {
    clearTimeout(kits.get(key)?.timer);
    void kits.get(key)?.kit.then(
      (kit) => kit.close(),
      () => {},
    );
    kits.delete(key);
  }

  return {
    async handler(order, signal) {
      const { plan, cell, addresses, runId, seats } = order as TrialOrder;
      const key = JSON.stringify([plan, addresses]);
      const lent = kits.get(key) ?? { kit: openKit(plan, environment, addresses), users: 0 };
      kits.set(key, lent);
      clearTimeout(lent.timer);
      lent.users++;
      let keptFor = 0;
      try {
        const kit = await lent.kit;
        keptFor = KEPT_IDLE;
        const meter = new Meter(
          plan,
          runId === undefined ? undefined : { store: runsIn(store), runId, seats },
        );
        const played = await playTrial(cell, { plan, kit, meter, signal });
        return { ...played, stopReason: meter.stopReason } satisfies TrialReply;
      } finally {
        if (--lent.users === 0) lent.timer = setTimeout(drop, keptFor, key);
      }
    },
    close() {
      for (const key of kits.keys()) drop(key);
    },
  };
}
