import type { ReportedTrial } from '../../src/reports/report.ts';
import type { TrialSummary } from '../lib/trial-filter.ts';

/** A trial whose trace is still JSON text: parsing thousands of them would hold up the first paint. */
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

/** Searches the JSON text itself, in any letter case, so that no trace has to be parsed. */
export function searchTrials(trials: EmbeddedTrial[], text: string): EmbeddedTrial[] {
  const needle = JSON.stringify(text.trim()).slice(1, -1);
  if (needle === '') return trials;
  const source = needle
    .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    // The report escapes this, so that no text can end the element that holds it.
    .replaceAll('<', String.raw`\\u003c`);
  // A match in the name of a field would find every trial.
  const pattern = new RegExp(`${source}(?!\\w{0,30}":)`, 'i');
  return trials.filter(({ line }) => pattern.test(line));
}
