import type { Guard } from '../../guard/index.ts';
import { type RecordedEvent, type TraceEvent, toTrace } from '../../sessions/index.ts';
import type { JsonRecord } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';
import { splitTranscripts, type Transcript } from './parse-transcript.ts';
import { replay } from './replay.ts';
import { ReplayTotals } from './replay-totals.ts';

/** A transcript that cannot be read has a `problem`, and does not stop the others. */
type Unreadable = { id: string; problem: string };
export type TracedReplay = { id: string; calls: number; held: number; trace: TraceEvent[] } | Unreadable;

export interface ReplayedPage {
  items: TracedReplay[];
  /** How many transcripts the list has, after any filter. */
  total: number;
  /** Of the whole file, whatever the page and the filter. */
  totals: Omit<ReplayTotals, 'add'> & { unreadable: number };
}

export function* transcriptsIn(records: Iterable<JsonRecord>): Generator<Transcript | Unreadable> {
  for (const record of records) {
    if ('problem' in record) yield { id: record.place, problem: `${record.place}: ${record.problem}.` };
    else
      for (const { location, parse } of splitTranscripts(record.value, record.place, record.locate))
        try {
          yield parse();
        } catch (error) {
          if (!(error instanceof MantletError)) throw error;
          yield { id: location, problem: error.message };
        }
  }
}

/** Replays all of a file's transcripts, and keeps the traces of one page. With `held`, it lists only those with a hold. */
export async function replayPage(
  guard: Guard,
  records: Iterable<JsonRecord>,
  { offset, limit, held: onlyHeld = false }: { offset: number; limit: number; held?: boolean },
): Promise<ReplayedPage> {
  const items: TracedReplay[] = [];
  const totals = new ReplayTotals();
  let [total, unreadable] = [0, 0];
  for (const transcript of transcriptsIn(records)) {
    const isOnPage = total >= offset && items.length < limit;
    if ('problem' in transcript) {
      unreadable++;
      if (onlyHeld) continue;
      if (isOnPage) items.push(transcript);
    } else {
      const events: RecordedEvent[] = [];
      const result = await replay(guard, transcript, isOnPage ? { events } : {});
      const held = totals.add(result);
      if (onlyHeld && held === 0) continue;
      if (isOnPage)
        items.push({ id: String(result.id), calls: result.calls.length, held, trace: toTrace(events) });
    }
    total++;
  }
  return { items, total, totals: { ...totals, unreadable } };
}
