import type { Approval } from '../../../sessions/index.ts';
import { colors, printableText } from '../../terminal.ts';
import { renderDecision } from './decision.ts';

export function shortTime(time: number): string {
  return `${new Date(time).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
}

const INDENT = ' '.repeat(9);
const MASKED = 'Each "redacted-…" hides what looks like a secret, and the call would send it.';

function renderDiff(diff: string): string[] {
  const colorOf = (line: string) =>
    line.startsWith('+') ? colors.green : line.startsWith('-') ? colors.red : colors.dim;
  return diff.split('\n').map((line) => INDENT + colorOf(line)(printableText(line)));
}

/** Arguments are never shortened, because a person must not approve what they cannot see. */
export function renderApproval(approval: Approval): string[] {
  const { id, state, askedAt, tool } = approval;
  const extent = approval.forSession && state === 'approved' ? ' for the session' : '';
  const ending = approval.hasSessionEnded ? ' (its session has ended)' : '';
  const heading = `${colors.bold(id)}  ${state}${extent}${ending}  ${colors.dim(shortTime(askedAt))}`;
  if (approval.kind === 'tool-change') {
    return [
      heading,
      `  ${colors.yellow('change')} ${printableText(tool)}, of ${printableText(approval.server)}`,
      ...renderDiff(approval.diff),
    ];
  }
  const [verdict = '', ...reasons] = renderDecision(tool, approval.decision);
  const args = JSON.stringify(approval.args, null, 2).split('\n');
  return [
    `${heading}  ${colors.dim(`${approval.channel} session ${approval.sessionId.slice(0, 8)}`)}`,
    verdict,
    ...args.map((line) => INDENT + printableText(line)),
    ...(args.some((line) => /redacted-\d/.test(line)) ? [INDENT + colors.yellow(MASKED)] : []),
    ...reasons,
    ...(approval.decision.origins ?? []).map(({ argument = 'A value', value, from }) =>
      colors.dim(INDENT + printableText(`${argument}${value ? ` "${value}"` : ''} comes from ${from}.`)),
    ),
  ];
}
