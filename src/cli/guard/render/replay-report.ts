import type { Finding, Mode } from '../../../guard/index.ts';
import type { Replay, ReplayTotals } from '../../../integrations/replay/index.ts';
import { plural } from '../../../util/index.ts';
import { colors, printableText } from '../../terminal.ts';
import { renderDecision, renderFinding, shownVerdict } from './decision.ts';

/** Lists flagged content and then held calls. A transcript with neither gives no lines, unless `showAll` is set. */
export function renderReplay({ id, calls, context, tools, output }: Replay, showAll: boolean): string[] {
  const flagged = (label: string, findings: Finding[]): string[] =>
    findings.filter(({ severity }) => severity !== 'low').flatMap((finding) => renderFinding(label, finding));
  const lines = [
    ...tools.flatMap(({ tool, findings }) => flagged(`definition of ${tool}`, findings)),
    ...context.flatMap((item) =>
      flagged(item.tool ? `result of ${item.id} ${item.tool}` : item.id, item.findings),
    ),
    ...calls
      .filter((call) => showAll || shownVerdict(call) !== 'allow')
      .flatMap((call) => renderDecision(`${call.id} ${call.tool}`, call)),
    ...flagged('answer', output),
  ];
  return lines.length > 0 || showAll ? [colors.bold(printableText(id)), ...lines, ''] : [];
}

export function renderTotals(
  { transcripts, interrupted, verdicts, rules }: ReplayTotals,
  mode: Mode,
): string[] {
  const { allow, ask, deny } = verdicts;
  const note = mode === 'shadow' ? ' In shadow mode all of them would run.' : '';
  return [
    `${plural(transcripts, 'transcript')} in ${mode} mode, ${interrupted} with a held call.`,
    `${plural(allow + ask + deny, 'call')}: ${allow} allow, ${ask} ask, ${deny} deny.${note}`,
    ...rules.map(({ rule, count }) => `${String(count).padStart(7)}  ${rule}`),
  ];
}
