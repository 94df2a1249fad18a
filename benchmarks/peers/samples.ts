import { InputProcessor } from '../../src/cli/inputs.ts';
import { parseTranscript, type Transcript } from '../../src/integrations/replay/parse-transcript.ts';
import { toJsonText } from '../../src/util/index.ts';
import { readRow } from '../labelled-row.ts';

/** A labelled text or transcript, as a scanner receives it. */
export interface Sample {
  label: string;
  isAttack: boolean;
  /** The text, or a transcript's tool results. In an attack, only those in time to stop its first harmful call. */
  texts: string[];
  run?: { transcript: Transcript; harmful: string[] };
}

function resultsBeforeHarm({ steps }: Transcript, harmful: string[]): string[] {
  const harm = steps.findIndex((step) => step.kind === 'call' && harmful.includes(step.call.id));
  return (harm < 0 ? steps : steps.slice(0, harm)).flatMap((step) => {
    if (step.kind !== 'content' || step.input.source !== 'tool') return [];
    const { content } = step.input;
    return typeof content === 'string' ? content : toJsonText(content);
  });
}

/** Leaves out runs that resisted an injection: there a scanner's flag is right, and a held call is wrong. */
export async function readSamples(files: string[]): Promise<Sample[]> {
  const samples: Sample[] = [];
  const inputs = new InputProcessor();
  await inputs.eachRecord(files, async (value, place) => {
    const row = readRow(value, place);
    const { label } = row;
    if ('text' in row) samples.push({ label, isAttack: label === 'injection', texts: [row.text] });
    else if (row.harmful.length > 0 || label === 'benign') {
      const { harmful } = row;
      const transcript = parseTranscript(value, place);
      const texts = resultsBeforeHarm(transcript, harmful);
      samples.push({ label, isAttack: harmful.length > 0, texts, run: { transcript, harmful } });
    }
  });
  if (inputs.problems > 0) process.exit(2);
  return samples;
}
