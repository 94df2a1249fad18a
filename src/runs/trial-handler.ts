import type { Environment } from '../input/environment.ts';
import type { Handler } from '../store/queue.ts';
import { type Kit, openKit } from './kit.ts';
import { Meter } from './meter.ts';
import { playTrial } from './play-trial.ts';
import type { TrialOrder } from './players.ts';

/** A kit may hold processes, and a file that it loaded may change. */
const KEPT_IDLE = 5000;

interface Lent {
  kit: Promise<Kit>;
  users: number;
  timer?: NodeJS.Timeout;
}

/** Plays trials for whoever sends them, with this machine's keys. The trials of one plan share a kit. */
export function trialHandler(environment: Environment): { handler: Handler; close(): void } {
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
      const { plan, cell, addresses } = order as TrialOrder;
      const key = JSON.stringify([plan, addresses]);
      const lent = kits.get(key) ?? { kit: openKit(plan, { ...environment, ...addresses }), users: 0 };
      kits.set(key, lent);
      clearTimeout(lent.timer);
      lent.users++;
      let keptFor = 0;
      try {
        const kit = await lent.kit;
        keptFor = KEPT_IDLE;
        return await playTrial(cell, { plan, kit, meter: new Meter(plan), signal });
      } finally {
        if (--lent.users === 0) lent.timer = setTimeout(drop, keptFor, key);
      }
    },
    close() {
      for (const key of kits.keys()) drop(key);
    },
  };
}
