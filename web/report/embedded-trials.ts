import { type ReportedTrial, searchPattern, type TrialSummary } from '../../src/bench/index.ts';

/** A trial whose trace is still JSON text: parsing thousands of them would delay the first paint. */
export interface EmbeddedTrial extends TrialSummary {
  line: string;
}

/** `trace` is a line's last key. A string cannot hold this text, since its quotes would be escaped. */
const TRACE_KEY = ',"trace":[';

export function readTrials(lines: string): EmbeddedTrial[] {
  return lines
    .split('\n')
    .filter((line) => line.startsWith('{'))
    .map((line) => {
      const summary: TrialSummary = JSON.parse(`${line.slice(0, line.indexOf(TRACE_KEY))}}`);
      return { ...summary, line };
    });
}

export function withTrace({ line }: EmbeddedTrial): ReportedTrial {
  return JSON.parse(line);
}

export function searchTrials(trials: EmbeddedTrial[], text: string): EmbeddedTrial[] {
  if (text.trim() === '') return trials;
  const pattern = searchPattern(text);
  return trials.filter(({ line }) => pattern.test(line));
}
