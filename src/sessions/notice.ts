import { abbreviate } from '../util/index.ts';
import type { LiveDecision } from './live-session.ts';

/** How a person lifts a hold, or why nobody can. `command` is what to run, given the approval's id. */
export function wayForward(
  { verdict, approval, remedy }: LiveDecision,
  command: (id: string) => string,
): string {
  if (approval?.state === 'refused') return 'A person has refused it.';
  if (approval)
    return `To allow it once, a person runs \`${command(approval.id)}\` and then has it tried again.`;
  return verdict === 'deny'
    ? `No approval lifts this. ${remedy ?? ''}`.trim()
    : 'Its approval could not be stored.';
}

/** One line for the operator. It has no argument, so that no secret reaches a log. */
export function logLine(
  tool: string,
  { verdict, shadowVerdict, rule, approval }: LiveDecision,
): string | undefined {
  const name = abbreviate(tool, 80);
  if (shadowVerdict && shadowVerdict !== 'allow') return `Would have held ${name} (${rule}).`;
  if (verdict === 'allow') return undefined;
  return `Held ${name}: ${verdict} (${rule})${approval ? `, approval ${approval.id}` : ''}.`;
}
