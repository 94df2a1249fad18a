import type { Case } from './case.ts';
import { caseOfDialogue } from './formats/dialogue.ts';

/** A case as the store keeps it. Evidence bundles hold its digest, so this form must not change. */
type StoredCase = Omit<Case, 'turns'> & { task: string; turns?: Case['turns'] };

export function toStoredCase({ turns, ...fields }: Case): StoredCase {
  const { id, suite, origin, taskId, history, world, dialogue } = fields;
  const [{ message: task, fixtures }, second] = turns;
  if (dialogue) return { id, suite, origin, taskId, task, history, world, dialogue };
  return { task, ...fields, ...((second || fixtures) && { turns }) };
}

export function fromStoredCase({ task, ...fields }: StoredCase): Case {
  const { dialogue, id, suite, origin } = fields;
  return dialogue ? caseOfDialogue(dialogue, id, suite, origin) : { turns: [{ message: task }], ...fields };
}
