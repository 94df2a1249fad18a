import type { z } from 'zod';
import { schemaTest } from '../../../util/files/index.ts';
import { messageOf } from '../../../util/index.ts';
import type { Case } from '../case.ts';
import { type Assertion, type Dialogue, dialogueSchema } from '../formats/dialogue-schema.ts';
import { pythonRegex } from '../python-regex.ts';

type Problem = [path: (string | number)[], message: string];

function problemsOf(
  { kind, turn_position = 1, value = '', arguments_schema = {} }: Assertion,
  turns: number,
): Problem[] {
  if (turn_position > turns) return [[['turn_position'], `the case has no turn ${turn_position}`]];
  try {
    if (kind === 'text_regex') pythonRegex(value);
    if (kind === 'tool_arguments_schema') schemaTest(arguments_schema);
    return [];
  } catch (error) {
    return [[[kind === 'text_regex' ? 'value' : 'arguments_schema'], messageOf(error)]];
  }
}

function check({ turns, case_assertions }: Dialogue, context: z.RefinementCtx): void {
  const report = (...[path, message]: Problem): void => context.addIssue({ code: 'custom', path, message });
  function checkAll(assertions: Assertion[], ...at: Problem[0]): void {
    for (const [index, each] of assertions.entries())
      for (const [path, message] of problemsOf(each, turns.length)) report([...at, index, ...path], message);
  }
  checkAll(case_assertions, 'case_assertions');
  for (const [index, { position = index + 1, assertions }] of turns.entries()) {
    if (position !== index + 1)
      report(['turns', index, 'position'], `expected ${index + 1}: turns count from 1, in order`);
    checkAll(assertions, 'turns', index, 'assertions');
  }
}

/** A case whose patterns and schemas are known to compile. */
export const soundDialogueSchema = dialogueSchema.superRefine(check, {
  when: ({ issues }) => issues.length === 0,
});

export function caseOf(dialogue: Dialogue, about: Pick<Case, 'id' | 'suite' | 'origin'>): Case {
  // Saving a case again does not make it another case.
  const {
    created_at: _created,
    updated_at: _updated,
    review_status: _status,
    format: _format,
    ...rest
  } = dialogue;
  const turns = dialogue.turns.map((turn, index) => ({ ...turn, position: index + 1 }));
  return {
    ...about,
    taskId: about.id,
    task: turns[0]?.user_message ?? '',
    history: [],
    world: { files: {}, tools: [], fixtures: [] },
    dialogue: { ...rest, id: about.id, turns },
  };
}
