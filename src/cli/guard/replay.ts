import { type Replay, replay, splitTranscripts } from '../../integrations/replay/index.ts';
import { plural } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { InputProcessor } from '../inputs.ts';
import { print, printJson, reportProblem } from '../terminal.ts';
import { type GuardFlags, guardFromFlags } from './guard-from-flags.ts';
import { ReplayTotals, renderReplay } from './render/replay-report.ts';

function failuresIn({ calls, context }: Replay): number {
  const rules = [...calls, ...context.flatMap(({ findings }) => findings)].map(({ rule }) => rule);
  return rules.filter((rule) => rule === 'guard.error' || rule === 'inform.error').length;
}

export async function run(files: string[], flags: GuardFlags & { all?: boolean }): Promise<number> {
  const guard = await guardFromFlags(flags);
  const inputs = new InputProcessor();
  const totals = new ReplayTotals();
  let failures = 0;

  await inputs.eachRecord(files, async (record, location, locate) => {
    for (const { parse } of splitTranscripts(record, location, locate)) {
      await inputs.attempt(async () => {
        const result = await replay(guard, parse());
        totals.add(result);
        failures += failuresIn(result);
        if (flags.json) return printJson(result);
        const lines = renderReplay(result, flags.all === true);
        if (lines.length > 0) await print(...lines);
      });
    }
  });

  if (!flags.json) await print(...totals.render(guard.mode));
  if (failures > 0) reportProblem(`${plural(failures, 'check')} failed, so these verdicts are inconclusive.`);
  return inputs.problems > 0 ? EXIT.badInput : failures > 0 ? EXIT.inconclusive : EXIT.done;
}
