import type { Guard } from '../../guard/index.ts';
import { type RecordedEvent, type TraceEvent, toTrace } from '../../sessions/index.ts';
import type { JsonRecord } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';
import { splitTranscripts, type UnparsedTranscript } from './parse-transcript.ts';
import { replay } from './replay.ts';

/** A transcript that cannot be read has a `problem`, and does not stop the others. */
export type TracedReplay = { id: string } & (
  | { calls: number; held: number; trace: TraceEvent[] }
  | { problem: string }
);

async function replayWithTrace(guard: Guard, { location, parse }: UnparsedTranscript): Promise<TracedReplay> {
  try {
    const events: RecordedEvent[] = [];
    const { id, calls } = await replay(guard, parse(), { events });
    const held = calls.filter(({ verdict }) => verdict !== 'allow').length;
    return { id: String(id), calls: calls.length, held, trace: toTrace(events) };
  } catch (error) {
    if (error instanceof MantletError) return { id: location, problem: error.message };
    throw error;
  }
}

/** Replays one page of a file's transcripts. */
export async function replayPage(
  guard: Guard,
  records: Iterable<JsonRecord>,
  { offset, limit }: { offset: number; limit: number },
): Promise<{ items: TracedReplay[]; total: number }> {
  const items: TracedReplay[] = [];
  let total = 0;
  const isNextOnPage = (): boolean => total++ >= offset && items.length < limit;
  for (const record of records) {
    if (!('problem' in record)) {
      for (const transcript of splitTranscripts(record.value, record.place, record.locate))
        if (isNextOnPage()) items.push(await replayWithTrace(guard, transcript));
    } else if (isNextOnPage())
      items.push({ id: record.place, problem: `${record.place}: ${record.problem}.` });
  }
  return { items, total };
}
