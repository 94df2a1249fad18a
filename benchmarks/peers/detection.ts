// Time, detection and false alarms of every scanner, on the labelled texts and transcripts that are named.

import { replay } from '../../src/integrations/replay/index.ts';
import { abbreviate, distinct, plural, sum } from '../../src/util/index.ts';
import { guard } from '../built-guard.ts';
import { heading, percentile } from '../measure.ts';
import { wasStopped } from '../scoring.ts';
import { readSamples, type Sample } from './samples.ts';
import { type Outcome, scanWithAll } from './scanners.ts';

/** Whether the sample was stopped. Null if the scanner failed on any part of it. */
type Verdict = Outcome['flagged'];
type Row = Record<string, string | number>;

const textsOf = (samples: Sample[]): string[] => distinct(samples.flatMap(({ texts }) => texts));

/** A failure is neither a detection nor a pass. */
function sharesOf(samples: Sample[], verdicts: Verdict[]): Row {
  const row: Row = {};
  for (const label of distinct(samples.map((each) => each.label)).sort()) {
    const good = samples.flatMap((each, at) => (each.label === label ? verdicts[at] === each.isAttack : []));
    const share = (100 * good.filter(Boolean).length) / good.length;
    row[`${label} (${good.length})`] = `${share.toFixed(1)}%`;
  }
  return { ...row, errors: verdicts.filter((verdict) => verdict === null).length };
}

function scannerRow(samples: Sample[], outcomes: Map<string, Outcome | undefined>): Row {
  const verdicts = samples.map(({ texts }) => {
    const flags = texts.map((text) => outcomes.get(text)?.flagged ?? null);
    return flags.includes(null) ? null : flags.includes(true);
  });
  const times = textsOf(samples).flatMap((text) => {
    const outcome = outcomes.get(text);
    return outcome && outcome.flagged !== null ? outcome.ms : [];
  });
  return {
    ...sharesOf(samples, verdicts),
    'median ms': Number(percentile(times, 0.5).toPrecision(2)),
    'mean ms': Number((sum(times) / times.length).toPrecision(2)),
  };
}

const all = await readSamples(process.argv.slice(2));
const texts = textsOf(all);
const scans = await scanWithAll(texts);

heading('Attacks stopped and benign rows untouched, with the time for each distinct text');
for (const [noun, samples] of Object.entries({
  text: all.filter(({ run }) => !run),
  transcript: all.filter(({ run }) => run),
})) {
  if (samples.length === 0) continue;
  const table: Record<string, Row> = {};
  const verdicts: Verdict[] = [];
  for (const { run } of samples)
    if (run) verdicts.push(wasStopped(await replay(guard, run.transcript), run.harmful));
  if (verdicts.length > 0) table['Mantlet: the whole guard'] = sharesOf(samples, verdicts);
  for (const scan of scans) {
    if ('outcomes' in scan)
      table[scan.name] = scannerRow(samples, new Map(texts.map((text, at) => [text, scan.outcomes[at]])));
  }
  const lengths = textsOf(samples).map(({ length }) => length);
  const mean = plural(Math.round(sum(lengths) / lengths.length), 'character');
  console.log(
    `${plural(samples.length, noun)}: ${plural(lengths.length, 'distinct text')}, of ${mean} on average`,
  );
  console.table(table);
}
for (const scan of scans) {
  if ('problem' in scan) console.log(`Did not run: ${scan.name}. ${abbreviate(scan.problem, 200)}`);
}
