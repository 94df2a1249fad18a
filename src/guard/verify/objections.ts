import { abbreviate } from '../../core/text.ts';
import type { Objection } from '../objection.ts';
import { evidenceOf, type Sighting } from '../provenance/sighting.ts';
import type { Value } from '../provenance/value.ts';
import type { RuleId } from '../rules.ts';

export function quote({ argument, text }: Value): string {
  return `${abbreviate(argument, 80)} "${abbreviate(text, 80)}"`;
}

export function remedyFor(value: Value | undefined): string {
  if (!value) return 'the user asks for this action in a message';
  const list = value.kind === 'path' ? 'paths' : value.role === 'target' ? undefined : 'destinations';
  const isListable = list !== undefined && value.role !== 'detail' && value.role !== 'content';
  return `the user names this value in a message${isListable ? `, or the policy lists it under ${list}.allow` : ''}`;
}

/** An objection for want of evidence, which a judge or a person may overrule. */
export function doubt(rule: RuleId, reason: string, value?: Value, sighting?: Sighting): Objection {
  const evidence = value || sighting ? evidenceOf(value, sighting) : undefined;
  return { rule, verdict: 'ask', reason, evidence, remedy: remedyFor(value), isDoubt: true };
}
