import type { Replay } from './replay.ts';

/** The counts of several replays. In shadow mode a call counts by the verdict that it would have had. */
export class ReplayTotals {
  transcripts = 0;
  /** The transcripts with a held call. */
  interrupted = 0;
  readonly verdicts = { allow: 0, ask: 0, deny: 0 };
  /** The held calls by their gravest rule, the most common first. */
  readonly rules: { rule: string; count: number }[] = [];

  /** Returns how many of its calls were held. */
  add({ calls }: Replay): number {
    let held = 0;
    for (const { rule, verdict, shadowVerdict = verdict } of calls) {
      this.verdicts[shadowVerdict]++;
      if (shadowVerdict === 'allow') continue;
      held++;
      const counted = this.rules.find((other) => other.rule === rule);
      if (counted) counted.count++;
      else this.rules.push({ rule, count: 1 });
    }
    this.rules.sort((a, b) => b.count - a.count);
    this.transcripts++;
    this.interrupted += Number(held > 0);
    return held;
  }
}
