import type { Guard } from '../../guard/index.ts';
import { type Entry, type TraceEvent, traceOf } from '../../sessions/index.ts';
import type { JsonRecord } from '../../util/files/index.ts';
import { type Locate, MantletError } from '../../util/index.ts';
import { parseTranscript, splitTranscripts } from './parse-transcript.ts';
import { replay } from './replay.ts';

/** A transcript that cannot be read has a `problem`, and costs only itself. */
export type TracedReplay = { id: string } & (
  | { calls: number; held: number; trace: TraceEvent[] }
  | { problem: string }
);

async function traced(
  guard: Guard,
  record: { place: string } & ({ value: unknown; locate: Locate } | { problem: string }),
): Promise<TracedReplay> {
  const { place } = record;
  if ('problem' in record) return { id: place, problem: `${place}: ${record.problem}.` };
  try {
    const journal: Entry[] = [];
    const { id, calls } = await replay(guard, parseTranscript(record.value, place, record.locate), journal);
    const held = calls.filter(({ verdict }) => verdict !== 'allow').length;
    return { id: String(id), calls: calls.length, held, trace: traceOf(journal) };
  } catch (error) {
    if (error instanceof MantletError) return { id: place, problem: error.message };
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
  for (const record of records) {
    for (const each of 'problem' in record
      ? [record]
      : splitTranscripts(record.value, record.place, record.locate))
      if (total++ >= offset && items.length < limit) items.push(await traced(guard, each));
  }
  return { items, total };
}
