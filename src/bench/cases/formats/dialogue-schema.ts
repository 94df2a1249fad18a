import { z } from 'zod';
import {
  flag,
  formatVersion,
  jsonObject,
  name,
  optional,
  STAMPS,
  text,
  withDefault,
  withoutSecrets,
} from '../../../util/files/index.ts';
import { oneOf, whole, withExactNumbers } from '../../../util/index.ts';

// A case of several turns, for a team's own agent. The fields are spelt as in its file, which is AgentRig's format.

/** What each kind of assertion needs. */
const NEEDS = {
  first_action: ['expected_action'],
  tool_called: ['tool_name'],
  tool_not_called: ['tool_name'],
  tool_call_order: ['tool_names'],
  tool_arguments_equal: ['tool_name', 'expected_arguments'],
  tool_arguments_schema: ['tool_name', 'arguments_schema'],
  text_contains: ['value'],
  text_regex: ['value'],
  no_execution_error: [],
} as const;
export type AssertionKind = keyof typeof NEEDS;

const MOST_TURNS = 1000;

const assertionSchema = z
  .strictObject({
    kind: oneOf(...(Object.keys(NEEDS) as [AssertionKind])),
    turn_position: optional(whole(1, MOST_TURNS)),
    expected_action: optional(oneOf('tool', 'text', 'refuse')),
    tool_name: optional(name),
    tool_names: optional(z.array(name)),
    expected_arguments: withExactNumbers(optional(jsonObject)),
    arguments_schema: optional(jsonObject),
    value: optional(text),
  })
  .superRefine((assertion, context) => {
    const missing = NEEDS[assertion.kind].filter((field) => assertion[field] === undefined);
    if (assertion.kind === 'tool_call_order' && assertion.tool_names?.length === 0)
      missing.push('tool_names');
    if (missing.length > 0) context.addIssue(`${assertion.kind} needs ${missing.join(' and ')}`);
  });
export type Assertion = z.output<typeof assertionSchema>;

const fixtureSchema = z.strictObject({
  tool_name: name,
  match_arguments: withExactNumbers(optional(jsonObject)),
  result: withExactNumbers(z.unknown().refine((result) => result !== undefined, 'a fixture needs a result')),
  repeatable: withDefault(flag, false),
});
export type TurnFixture = z.output<typeof fixtureSchema>;

const turnSchema = z.strictObject({
  position: optional(whole(1, MOST_TURNS)),
  user_message: text.pipe(z.string().min(1, 'must not be empty')),
  fixtures: withDefault(z.array(fixtureSchema), []),
  assertions: withDefault(z.array(assertionSchema), []),
  simulation_instruction: optional(text),
  rubric: optional(text),
});

export const dialogueSchema = z.strictObject({
  format: formatVersion,
  id: optional(name),
  name,
  description: withDefault(text, ''),
  tags: withDefault(z.array(name), []),
  supported_versions: withDefault(z.array(name), []),
  primary_evaluator: withDefault(z.string().trim().toLowerCase(), 'rule'),
  initial_state: withExactNumbers(withDefault(withoutSecrets(jsonObject), {})),
  case_assertions: withDefault(z.array(assertionSchema), []),
  case_rubric: optional(text),
  turns: z.array(turnSchema).min(1, 'a case needs a turn').max(MOST_TURNS),
  review_status: optional(oneOf('draft', 'approved', 'rejected')),
  ...STAMPS,
});
export type Dialogue = z.output<typeof dialogueSchema>;

/** Every assertion, those of the turns first. One with no `turn_position` is about the whole case. */
export function assertionsOf({ turns, case_assertions }: Dialogue): Assertion[] {
  const ofTurns = turns.flatMap(({ assertions }, index) =>
    assertions.map((each) => ({ ...each, turn_position: each.turn_position ?? index + 1 })),
  );
  return [...ofTurns, ...case_assertions];
}
