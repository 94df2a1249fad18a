import { join } from 'node:path';
import { renderReport, writeReports } from '../../bench/index.ts';
import { GATE_FORMATS } from '../../gate/index.ts';
import { jsonFile } from '../../signing/index.ts';
import { replaceFile } from '../../util/files/index.ts';
import { EXIT } from '../exit-codes.ts';
import { print, printJson, write } from '../terminal.ts';
import { gateRuns } from './gate-runs.ts';
import { renderComparison, renderGate } from './render-gate.ts';

interface GateFlags {
  thresholds?: string;
  format: 'table' | 'json' | keyof typeof GATE_FORMATS;
  json?: boolean;
  all?: boolean;
  out?: string;
  failOnWarn?: boolean;
}

export async function run(names: string[], flags: GateFlags): Promise<number> {
  const { format, all, out } = flags;
  const result = await gateRuns(names, flags.thresholds);
  const pairs = result.comparison.pairs.filter((pair) => all || pair.class !== 'unchanged_pass');
  const json = { ...result.gate, pairs };
  if (out) {
    await writeReports(out, GATE_FORMATS, result);
    await replaceFile(join(out, 'gate.json'), [jsonFile(json)]);
  }
  if (flags.json || format === 'json') await printJson(json);
  else if (format === 'table') await print(...renderGate(result, all));
  else for await (const chunk of renderReport(GATE_FORMATS[format], result)) await write(chunk);
  const warn = flags.failOnWarn ? EXIT.finding : EXIT.done;
  return { fail: EXIT.finding, inconclusive: EXIT.inconclusive, warn, pass: EXIT.done }[json.verdict];
}

export async function runCompare(names: string[], flags: { json?: boolean; all?: boolean }): Promise<number> {
  const { comparison, gate } = await gateRuns(names);
  if (flags.json) await printJson({ ...comparison, verdict: gate.verdict, checks: gate.checks });
  else await print(renderComparison(comparison, flags.all));
  return EXIT.done;
}
