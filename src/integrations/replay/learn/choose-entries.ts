import type { CandidateException } from '../../../guard/index.ts';
import { canonicalJson, distinct, groupBy, memoize } from '../../../util/index.ts';
import type { HeldTranscript, Hold } from './find-holds.ts';

export type LearnedEntry = CandidateException['entry'];

/** A group of holds with the same cause, and the entries that they need for it. */
export interface Cause {
  entries: [LearnedEntry, ...LearnedEntry[]];
  holds: [Hold, ...Hold[]];
}

/** Equal for entries that match the same calls. */
export const keyOfEntry = memoize(({ reason: _reason, ...entry }: { reason?: string }): string =>
  canonicalJson(JSON.parse(JSON.stringify(entry))),
);

/** Counts what varied among the holds that each candidate would lift. */
function supportOf(transcripts: HeldTranscript[]): (candidate: CandidateException) => boolean {
  const uses = transcripts.flatMap((transcript) =>
    transcript.holds.flatMap(({ limit, reasons }) =>
      (limit ? [] : reasons).flatMap(({ candidates, value }) =>
        candidates.flatMap(({ entry, needs }) => (needs ? { entry, transcript, value } : [])),
      ),
    ),
  );
  const support = new Map(
    [...groupBy(uses, ({ entry }) => keyOfEntry(entry))].map(([key, group]) => [
      key,
      {
        sessions: new Set(group.map(({ transcript }) => transcript)).size,
        values: new Set(group.map(({ value }) => value?.toLowerCase())).size,
      },
    ]),
  );
  return ({ entry, needs }) => {
    if (!needs) return true;
    const { sessions = 0, values = 0 } = support.get(keyOfEntry(entry)) ?? {};
    return sessions >= needs.sessions && values >= needs.values;
  };
}

/**
 * Gives each objection the first of its candidates that the traffic supports and that is not ruled out. A hold gets
 * entries only if all of its objections do.
 */
export function chooseEntries(transcripts: HeldTranscript[], ruledOut: ReadonlySet<string>): Cause[] {
  const isSupported = supportOf(transcripts);
  const isUsable = (candidate: CandidateException): boolean =>
    !ruledOut.has(keyOfEntry(candidate.entry)) && isSupported(candidate);
  const choices = transcripts
    .flatMap(({ holds }) => holds)
    .flatMap((hold, place) => {
      const entries = hold.reasons.flatMap(({ candidates }) => candidates.find(isUsable)?.entry ?? []);
      const isComplete = !hold.limit && entries.length === hold.reasons.length;
      return isComplete ? entries.map((entry) => ({ entry, hold, place })) : [];
    });

  // Entries that the same holds need are no use apart, so they are one cause.
  const byEntry = [...groupBy(choices, ({ entry }) => keyOfEntry(entry)).values()];
  const causes = groupBy(byEntry, (group) => distinct(group.map(({ place }) => place)).join());
  return [...causes.values()]
    .map((groups) => ({
      entries: groups.map(([{ entry }]) => entry) as Cause['entries'],
      holds: distinct(groups[0].map(({ hold }) => hold)) as Cause['holds'],
    }))
    .sort((a, b) => b.holds.length - a.holds.length);
}
