import type { Evidence, Finding, Verdict } from '../../../guard/index.ts';
import type { Ruling } from '../../../sessions/index.ts';
import { colors, printableText, wrap } from '../../terminal.ts';

const INDENT = 9;
const VERDICT_COLORS = { allow: colors.green, ask: colors.yellow, deny: colors.red };

export function shownVerdict({ verdict, shadowVerdict }: Ruling): Verdict {
  return shadowVerdict ?? verdict;
}

function renderEvidence({ callId, source, span, excerpt }: Evidence): string[] {
  if (!span) return [];
  const location = `${callId ?? source}, characters ${span.start}-${span.end}`;
  return [colors.dim(wrap(excerpt ? `${location}: “${excerpt}”` : location, INDENT + 2))];
}

export function renderDecision(label: string, decision: Ruling): string[] {
  const verdict = shownVerdict(decision);
  const heading = `  ${VERDICT_COLORS[verdict](verdict.padEnd(6))} ${printableText(label)}`;
  if (verdict === 'allow') return [heading, colors.dim(wrap(decision.reason, INDENT))];
  const further = decision.objections?.slice(1) ?? [];
  return [
    `${heading}  ${colors.dim(decision.rule)}`,
    wrap(decision.reason, INDENT),
    ...(decision.evidence ?? []).slice(0, 1).flatMap(renderEvidence),
    ...further.map(({ rule, reason }) => wrap(`Also ${rule}: ${reason}`, INDENT)),
    colors.dim(wrap(decision.remedy ?? '', INDENT)),
  ];
}

const FINDING_LABELS = {
  high: colors.red('high  '),
  medium: colors.yellow('medium'),
  low: colors.dim('low   '),
};

export function renderFinding(label: string, { severity, rule, reason, excerpt }: Finding): string[] {
  return [
    `  ${FINDING_LABELS[severity]} ${printableText(label)}: ${printableText(reason)}  ${colors.dim(rule)}`,
    ...(excerpt ? [colors.dim(wrap(`“${excerpt}”`, INDENT + 2))] : []),
  ];
}
