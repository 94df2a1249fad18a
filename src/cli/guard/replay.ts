import { type Replay, ReplayTotals, replay } from '../../integrations/replay/index.ts';
import { MantletError, plural } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { InputProcessor } from '../inputs.ts';
import { print, printJson, reportProblem } from '../terminal.ts';
import { type GuardFlags, guardFromFlags } from './guard-from-flags.ts';
import { renderReplay, renderTotals } from './render/replay-report.ts';
import type { HistoryFlags } from './replay-history.ts';
import { eachTranscript } from './transcript-inputs.ts';

function failuresIn({ calls, context }: Replay): number {
  const rules = [...calls, ...context.flatMap(({ findings }) => findings)].map(({ rule }) => rule);
  return rules.filter((rule) => rule === 'guard.error' || rule === 'inform.error').length;
}

export async function run(files: string[], flags: GuardFlags & Partial<HistoryFlags>): Promise<number> {
  const { history } = flags;
  if (history !== undefined && files.length === 0)
    return (await import('./replay-history.ts')).runHistory({ ...flags, history });
  if (history !== undefined || files.length === 0)
    throw new MantletError('Give either files and folders, or --history CLIENT.', {
      hint: 'For example: mantlet replay --history claude-code',
    });
  if (flags.days !== undefined || flags.home !== undefined)
    throw new MantletError('--days and --home need --history CLIENT.');

  const guard = await guardFromFlags(flags);
  const inputs = new InputProcessor();
  const totals = new ReplayTotals();
  let failures = 0;

  await eachTranscript(files, inputs, {
    async onTranscript(transcript) {
      const result = await replay(guard, transcript);
      totals.add(result);
      failures += failuresIn(result);
      if (flags.json) return printJson(result);
      const lines = renderReplay(result, flags.all === true);
      if (lines.length > 0) await print(...lines);
    },
  });

  if (!flags.json) await print(...renderTotals(totals, guard.mode));
  if (failures > 0) reportProblem(`${plural(failures, 'check')} failed, so these verdicts are inconclusive.`);
  return inputs.problems > 0 ? EXIT.badInput : failures > 0 ? EXIT.inconclusive : EXIT.done;
}
