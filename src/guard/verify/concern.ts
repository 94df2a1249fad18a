import type { Value } from '../operations/operation.ts';
import { evidenceOf } from '../provenance/evidence.ts';
import type { Occurrence } from '../provenance/sentence.ts';
import type { Concern } from '../rules/objection.ts';

function remedyFor(value: Value | undefined): string {
  if (!value) return 'the user asks for this action in a message';
  const list =
    value.kind === 'path'
      ? 'paths'
      : value.role === 'destination' || value.role === 'reference'
        ? 'destinations'
        : undefined;
  return `the user names this value in a message${list ? `, or the policy lists it under ${list}.allow` : ''}`;
}

/** A concern about a value, or about the action itself, with the place that it came from. */
export function concern(reason: string, value?: Value, occurrence?: Occurrence): Concern {
  const evidence = value || occurrence ? evidenceOf(value, occurrence) : undefined;
  return { reason, evidence, remedy: remedyFor(value) };
}
