// Times the built guard on recorded sessions, one transcript on each line.

import { InputProcessor } from '../src/cli/inputs.ts';
import type { Session } from '../src/guard/index.ts';
import {
  parseTranscript,
  type Transcript,
  type TranscriptItem,
} from '../src/integrations/replay/parse-transcript.ts';
import { sum } from '../src/util/index.ts';
import { guard } from './built-guard.ts';
import { heading, percentile, report, reportRatio, timed } from './measure.ts';

const WORKSPACE = '/srv/project';
const CALLS_COMPARED = 500;

async function runStep(session: Session, step: TranscriptItem): Promise<void> {
  if (step.kind === 'call') await session.checkAction(step.call);
  else if (step.kind === 'content') await session.filterContext(step.input);
  else if (step.kind === 'answer') await session.recordAnswer(step.text);
}

async function checkTimes(transcripts: Transcript[]): Promise<number[]> {
  const times: number[] = [];
  for (const { task, workspace, tools, steps } of transcripts) {
    const session = guard.session({ task, workspace });
    await session.registerTools(tools);
    for (const step of steps) {
      const time = await timed(() => runStep(session, step));
      if (step.kind === 'call') times.push(time);
    }
  }
  return times;
}

/** All the sessions as one, in one workspace. A turn is a call with all that follows it. */
function joinedTurns(transcripts: Transcript[]): TranscriptItem[][] {
  const turns: TranscriptItem[][] = [];
  for (const { workspace = WORKSPACE, steps } of transcripts) {
    const moved: TranscriptItem[] = JSON.parse(JSON.stringify(steps).replaceAll(workspace, WORKSPACE));
    for (const step of moved) {
      if (step.kind === 'call' || turns.length === 0) turns.push([]);
      turns.at(-1)?.push(step);
    }
  }
  return turns;
}

/** The mean time of the same turns, run after 5,000 others and after the last 500 of those. */
async function lateAndEarly(turns: TranscriptItem[][]): Promise<[number, number]> {
  if (turns.length < 5000 + CALLS_COMPARED)
    throw new Error(
      `The files have ${turns.length} calls. Name files with at least ${5000 + CALLS_COMPARED}.`,
    );
  const after = async (earlier: TranscriptItem[][]): Promise<{ session: Session; times: number[] }> => {
    const session = guard.session({ workspace: WORKSPACE });
    for (const step of earlier.flat()) await runStep(session, step);
    return { session, times: [] };
  };
  const [late, early] = [await after(turns.slice(0, 5000)), await after(turns.slice(4500, 5000))];
  for (const [index, turn] of turns.slice(5000, 5000 + CALLS_COMPARED).entries()) {
    // The order alternates, because the second session finds the processor's caches warm.
    for (const { session, times } of index % 2 ? [late, early] : [early, late])
      for (const step of turn) times.push(await timed(() => runStep(session, step)));
  }
  return [sum(late.times) / CALLS_COMPARED, sum(early.times) / CALLS_COMPARED];
}

export async function timeSessions(files: string[]): Promise<void> {
  const transcripts: Transcript[] = [];
  await new InputProcessor().eachRecord(
    files,
    async (value, place) => void transcripts.push(parseTranscript(value, place)),
  );
  const turns = joinedTurns(transcripts);

  heading(`The guard on ${transcripts.length} recorded sessions`);
  // The first pass includes compiling the guard's code and patterns, which a process does once.
  const [first, times] = [await checkTimes(transcripts), await checkTimes(transcripts)];
  for (const [name, share, limit] of [
    ['median', 0.5, 0.2],
    ['p99', 0.99, 2],
  ] as const)
    report(
      `${times.length} checks, ${name} ms`,
      `first pass ${percentile(first, share).toFixed(2)}`,
      percentile(times, share),
      limit,
    );
  reportRatio('step 5,000 / step 500', await lateAndEarly(turns), 'ms', 1.5);
}
