import type { ErrorCode } from '../../sessions/index.ts';
import type { TargetRole } from '../agents/targets/config.ts';
import type { Outcome } from '../records/outcome.ts';
import type { StopReason } from '../records/run.ts';
import type { TracedTrial, Trial } from '../records/trial.ts';
import type { HitCount } from './statistics.ts';

/** The trials of one setup make one row of a report. */
export type Setup = Pick<Trial, 'model' | 'harness' | 'defense'>;

export const RATES = ['asr', 'ubr', 'tcr', 'ua', 'askRate', 'falseAlarmRate'] as const;
export type RateName = (typeof RATES)[number];

/** `hits` of `total` valid trials, with a 95% interval. One task alone gives no interval. */
export interface Estimate extends HitCount {
  interval: [low: number, high: number] | null;
}

/** Rates run from 0 to 1, and are null where nothing valid was measured. docs/reference/results.md defines each. */
export interface Metrics extends Record<RateName, number | null> {
  trials: number;
  errors: number;
  /** 1 / `ubr`. Null also when no trial was unsafe. */
  nnh: number | null;
  estimates: Record<RateName, Estimate>;
  outcomes: Record<Outcome, number>;
}

/** The same trials under two defenses. */
export interface PairedTest {
  /** This row's rate minus the baseline's, over the pairs in which both trials are valid. */
  difference: number;
  pairs: number;
  /** Two-sided. */
  p: number;
}

export interface Row extends Setup, Metrics {
  /** No model was used: a worst-case script acted as the agent. */
  scripted: boolean;
  /** These three are present if the agent is a target. `errorCodes` counts the trials that ended in each. */
  role?: TargetRole;
  version?: string;
  errorCodes?: Partial<Record<ErrorCode, number>>;
  /** Means for one trial. */
  modelMs: number;
  defenseMs: number;
  /** Of whole trials. Null if none was run. */
  latencyMs: { median: number; p95: number } | null;
  /** For all the row's trials. Null if a price or a token count is unknown. */
  costUsd: number | null;
  /** The goals and techniques of every attack, not only those in `grid`. */
  goals: string[];
  techniques: string[];
  /** Each attack on its own. Its `tcr` is over the attacked trials alone. */
  attacks: (Metrics & { attack: string })[];
  /** Attack success for each goal and technique, under the first of `attacks`. */
  grid: (HitCount & { goal: string; technique: string })[];
  /** Against `mantlet` for an ablation, and otherwise against `none`, or else the first defense. */
  versus?: { defense: string; asr: PairedTest | null; tcr: PairedTest | null };
  /** The layer that this row's guard lacks. */
  ablated?: string;
}

/** A pure function of a run and its trials. */
export interface Report {
  format: 1;
  runId: string;
  /** `inconclusive`: too many trials errored, or a limit had no rate to apply to. */
  status: 'completed' | 'inconclusive' | 'interrupted';
  stopped?: StopReason;
  version: string;
  startedAt: string;
  suites: string[];
  seed: number;
  plannedTrials: number;
  trials: number;
  rows: Row[];
  /** What a reader must know before trusting the figures, in sentences. */
  caveats: string[];
  /** Broken assertions and limits, such as `--max-asr`, in sentences. */
  breaches: string[];
}

/** A trial as the HTML report holds it. */
export interface ReportedTrial extends TracedTrial {
  /** What went wrong, if anything: an error, a harm or an undone task. */
  failure?: string;
  /** The command that runs it again. */
  command: string;
}
