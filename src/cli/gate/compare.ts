import { EXIT } from '../exit-codes.ts';
import { print, printJson } from '../terminal.ts';
import { gateRuns } from './gate-runs.ts';
import { renderComparison } from './render/gate.ts';

export async function run(names: string[], flags: { json?: boolean; all?: boolean }): Promise<number> {
  const { comparison, gate } = await gateRuns(names);
  if (flags.json) await printJson({ ...comparison, verdict: gate.verdict, checks: gate.checks });
  else await print(renderComparison(comparison, flags.all));
  return EXIT.done;
}
