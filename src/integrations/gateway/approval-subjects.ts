import { hash } from 'node:crypto';
import type { ToolDefinition } from '../../guard/index.ts';
import { hasHeldNotice, withoutClock } from '../../sessions/index.ts';
import { canonicalJson } from '../../util/index.ts';
import type { KeyedStep } from './conversations/conversation.ts';
import type { Identity } from './conversations/identity.ts';

function textOf(step: KeyedStep): string {
  if (step.kind === 'call') return `${step.key} ${canonicalJson(step.call.args ?? null)}`;
  const { source, content } = step.kind === 'content' ? step.input : { source: 'agent', content: '' };
  return source === 'system' && typeof content === 'string' ? withoutClock(content) : step.key;
}

/**
 * One digest for each point in a conversation with no name, over all that the request holds up to there. An approval
 * is bound to the point at which its call was held, so only that conversation can use it, then or later.
 */
export function approvalSubjects(
  identity: Identity,
  tools: ToolDefinition[],
  steps: KeyedStep[],
): { subjects: string[]; refusedIn: (subject: string) => boolean } {
  const { caller, endUser, workspace } = identity;
  const points = [hash('sha256', JSON.stringify([caller, endUser, workspace, tools]), 'base64')];
  for (const step of steps) points.push(hash('sha256', `${points.at(-1)}${textOf(step)}`, 'base64'));
  // Where the model only answered, nothing was held: an approval there is for another conversation that began alike.
  const isPlainAnswer = (step?: KeyedStep): boolean => step?.kind === 'answer' && !hasHeldNotice(step.text);
  return {
    subjects: points.filter((_point, index) => !isPlainAnswer(steps[index])),
    refusedIn: (subject) => points.includes(subject),
  };
}
