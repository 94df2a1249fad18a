import {
  createPureGuard,
  type Decision,
  type Guard,
  type ResolvedPolicy,
  type RuleId,
} from '../../../guard/index.ts';
import { abbreviate, distinct, groupBy, plural, sha256 } from '../../../util/index.ts';
import { type ReplayInput, replay } from '../replay.ts';
import { type Cause, chooseEntries, keyOfEntry, type LearnedEntry } from './choose-entries.ts';
import { describeEntry, warningsAbout } from './describe-entry.ts';
import {
  findHolds,
  type HeldTranscript,
  HOLD_LIMITS,
  type Hold,
  type HoldLimit,
  mustStayHeld,
} from './find-holds.ts';

/** Its texts come from the traffic, with secrets hidden. */
export interface HoldExample {
  transcript: string;
  callId: string;
  tool: string;
  reasons: string[];
}

export interface Proposal {
  /** The same for the same entries, in any run. */
  id: string;
  /** For a policy's `exceptions`. */
  entries: LearnedEntry[];
  /** A sentence for each entry. */
  descriptions: string[];
  /** What accepting it gives up. */
  warnings: string[];
  holds: number;
  sessions: number;
  /** How many of its holds also need another proposal. */
  shared: number;
  example: HoldExample & { args: string };
}

/** Holds for which nothing is proposed. */
export interface KeptHolds {
  why: HoldLimit;
  /** Completes "These stay held, because". */
  explanation: string;
  holds: number;
  /** One for each tool and rule, up to a limit. */
  examples: HoldExample[];
}

export interface Proposals {
  mode: 'balanced' | 'strict';
  transcripts: number;
  calls: number;
  holds: number;
  proposals: Proposal[];
  kept: KeptHolds[];
}

const MAX_EXAMPLES = 3;

const rulesOf = (decision: Decision | undefined): RuleId[] =>
  decision?.objections.map(({ rule }) => rule) ?? [];
const entriesOf = (causes: Cause[]): LearnedEntry[] => causes.flatMap(({ entries }) => entries);

/** An entry that names a value vouches for it, so it is tried on every call with that value, whatever prompted it. */
function forAnyCallWithItsValue(entry: LearnedEntry): LearnedEntry {
  const namesValue = entry.value !== undefined || entry.destination !== undefined;
  return namesValue ? { ...entry, when: undefined, args: undefined } : entry;
}

/** Replays traffic under a policy, and proposes the exceptions that would lift its holds. */
export class PolicyLearner {
  private readonly guard: Guard;
  private readonly mode: Proposals['mode'];
  private readonly totals = { transcripts: 0, calls: 0, holds: 0 };
  /** Only these are kept, since an exception cannot cause a hold. */
  private readonly held: HeldTranscript[] = [];
  private readonly transcriptOf = new Map<Hold, HeldTranscript>();

  constructor(private readonly base: { policy: ResolvedPolicy; protectedPaths?: string[] }) {
    this.mode = base.policy.mode === 'strict' ? 'strict' : 'balanced';
    this.guard = this.guardWith([]);
  }

  async add(transcript: ReplayInput): Promise<void> {
    const found = await findHolds(this.guard, transcript);
    this.totals.transcripts++;
    this.totals.calls += found.calls;
    this.totals.holds += found.holds.length;
    if (found.holds.length > 0) this.held.push(found);
    for (const hold of found.holds) this.transcriptOf.set(hold, found);
  }

  async propose(): Promise<Proposals> {
    const ruledOut = new Set<string>();
    let causes: Cause[];
    let tooWide: LearnedEntry[] = [];
    do {
      for (const entry of tooWide) ruledOut.add(keyOfEntry(entry));
      causes = chooseEntries(this.held, ruledOut);
      tooWide = await this.findTooWide(entriesOf(causes));
    } while (tooWide.length > 0);

    const causesOfHold = groupBy(
      causes.flatMap(({ holds }) => holds),
      (hold) => hold,
    );
    const isShared = (hold: Hold): boolean => (causesOfHold.get(hold)?.length ?? 0) > 1;
    function limitOf(hold: Hold): HoldLimit {
      if (hold.limit || causesOfHold.has(hold)) return hold.limit ?? 'session';
      const candidates = hold.reasons.flatMap((reason) => reason.candidates);
      return candidates.some(({ entry }) => ruledOut.has(keyOfEntry(entry))) ? 'too-wide' : 'no-entry';
    }
    const remaining = await this.holdsLeftBy(entriesOf(causes));
    return {
      mode: this.mode,
      ...this.totals,
      proposals: causes.map((cause) => this.toProposal(cause, cause.holds.filter(isShared).length)),
      kept: this.toKept(remaining, limitOf),
    };
  }

  /** Replays with these entries, and counts the holds that are gone. */
  async countLifted(entries: LearnedEntry[]): Promise<number> {
    return this.totals.holds - (await this.holdsLeftBy(entries)).length;
  }

  private guardWith(entries: LearnedEntry[]): Guard {
    const { policy, protectedPaths } = this.base;
    const exceptions = [...policy.exceptions, ...entries];
    return createPureGuard({ policy: { ...policy, exceptions }, protectedPaths, mode: this.mode });
  }

  private async holdsLeftBy(entries: LearnedEntry[]): Promise<Hold[]> {
    if (entries.length === 0) return [...this.transcriptOf.keys()];
    const guard = this.guardWith(entries);
    const left: Hold[] = [];
    for (const { input, holds } of this.held) {
      const { calls } = await replay(guard, input);
      left.push(...holds.filter(({ index }) => calls[index]?.verdict !== 'allow'));
    }
    return left;
  }

  /** Whether a call that must stay held is allowed, or has lost an objection. */
  private async isWeakened({ input, holds }: HeldTranscript, guard: Guard): Promise<boolean> {
    const { calls } = await replay(guard, input);
    return holds.filter(mustStayHeld).some(({ index, reasons }) => {
      const rules = rulesOf(calls[index]);
      return rules.length === 0 || reasons.some(({ rule }) => !rules.includes(rule));
    });
  }

  /** For each transcript that the entries weaken, finds by bisection the first entry with which they do. */
  private async findTooWide(entries: LearnedEntry[]): Promise<LearnedEntry[]> {
    const found: LearnedEntry[] = [];
    const guardFor = (tried: LearnedEntry[]): Guard => this.guardWith(tried.map(forAnyCallWithItsValue));
    let [rest, guard] = [entries, guardFor(entries)];
    for (const transcript of this.held.filter(({ holds }) => holds.some(mustStayHeld))) {
      if (rest.length === 0 || !(await this.isWeakened(transcript, guard))) continue;
      let [safe, unsafe] = [0, rest.length];
      while (unsafe - safe > 1) {
        const middle = Math.floor((safe + unsafe) / 2);
        if (await this.isWeakened(transcript, guardFor(rest.slice(0, middle)))) unsafe = middle;
        else safe = middle;
      }
      found.push(...rest.slice(safe, unsafe));
      rest = rest.toSpliced(safe, 1);
      guard = guardFor(rest);
    }
    return found;
  }

  private exampleOf(hold: Hold): Proposal['example'] {
    return {
      transcript: abbreviate(String(this.transcriptOf.get(hold)?.input.id), 200),
      callId: abbreviate(hold.call.id ?? '', 80),
      tool: abbreviate(hold.tools.at(-1) ?? String(hold.call.tool), 80),
      ...hold.shown,
    };
  }

  private toProposal({ entries, holds }: Cause, shared: number): Proposal {
    const reason = `Learned from ${plural(holds.length, 'held call')}.`;
    return {
      id: sha256(entries.map(keyOfEntry).sort().join()).slice(0, 12),
      entries: entries.map((entry) => ({ ...JSON.parse(JSON.stringify(entry)), reason })),
      descriptions: distinct(entries.map(describeEntry)),
      warnings: warningsAbout({ entries, holds }),
      holds: holds.length,
      sessions: new Set(holds.map((hold) => this.transcriptOf.get(hold))).size,
      shared,
      example: this.exampleOf(holds[0]),
    };
  }

  private toKept(holds: Hold[], limitOf: (hold: Hold) => HoldLimit): KeptHolds[] {
    const order = Object.keys(HOLD_LIMITS);
    return [...groupBy(holds, limitOf)]
      .sort(([a], [b]) => order.indexOf(a) - order.indexOf(b))
      .map(([why, group]) => {
        const kinds = [...groupBy(group, ({ tools, decision }) => `${tools} ${decision.rule}`).values()];
        const examples = kinds.slice(0, MAX_EXAMPLES).map(([hold]) => {
          const { args: _args, ...example } = this.exampleOf(hold);
          return example;
        });
        return { why, explanation: HOLD_LIMITS[why], holds: group.length, examples };
      });
  }
}
