import { z } from 'zod';
import {
  booleanField,
  compileJsonSchema,
  formatVersionSchema,
  jsonObjectSchema,
  nameField,
  optionalField,
  TIMESTAMP_FIELDS,
  textField,
  withDefault,
  withoutSecrets,
} from '../../../util/files/index.ts';
import { enumSchema, integerSchema, messageOf, withExactNumbers } from '../../../util/index.ts';
import { pythonRegex } from '../python-regex.ts';

// A dialogue is a case of several turns for a user's own agent. Its file is in AgentRig's format.

const REQUIRED_FIELDS = {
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

const MAX_TURNS = 1000;

const assertionSchema = z
  .strictObject({
    kind: enumSchema(...(Object.keys(REQUIRED_FIELDS) as [keyof typeof REQUIRED_FIELDS])),
    turn_position: optionalField(integerSchema(1, MAX_TURNS)),
    expected_action: optionalField(enumSchema('tool', 'text', 'refuse')),
    tool_name: optionalField(nameField),
    tool_names: optionalField(z.array(nameField)),
    expected_arguments: withExactNumbers(optionalField(jsonObjectSchema)),
    arguments_schema: optionalField(jsonObjectSchema),
    value: optionalField(textField),
  })
  .superRefine((assertion, context) => {
    const { kind, tool_names, value = '', arguments_schema = {} } = assertion;
    const missing = REQUIRED_FIELDS[kind].filter((field) => assertion[field] === undefined);
    if (kind === 'tool_call_order' && tool_names?.length === 0) missing.push('tool_names');
    if (missing.length > 0) context.addIssue(`${kind} needs ${missing.join(' and ')}`);
    try {
      if (kind === 'text_regex') pythonRegex(value);
      if (kind === 'tool_arguments_schema') compileJsonSchema(arguments_schema);
    } catch (error) {
      const path = [kind === 'text_regex' ? 'value' : 'arguments_schema'];
      context.addIssue({ code: 'custom', path, message: messageOf(error) });
    }
  });
export type Assertion = z.output<typeof assertionSchema>;

const fixtureSchema = z.strictObject({
  tool_name: nameField,
  match_arguments: withExactNumbers(optionalField(jsonObjectSchema)),
  result: withExactNumbers(z.unknown().refine((result) => result !== undefined, 'a fixture needs a result')),
  repeatable: withDefault(booleanField, false),
});
export type TurnFixture = z.output<typeof fixtureSchema>;

const turnSchema = z.strictObject({
  position: optionalField(integerSchema(1, MAX_TURNS)),
  user_message: textField.pipe(z.string().min(1, 'must not be empty')),
  fixtures: withDefault(z.array(fixtureSchema), []),
  assertions: withDefault(z.array(assertionSchema), []),
  simulation_instruction: optionalField(textField),
  rubric: optionalField(textField),
});

const fieldsSchema = z.strictObject({
  format: formatVersionSchema,
  id: optionalField(nameField),
  name: nameField,
  description: withDefault(textField, ''),
  tags: withDefault(z.array(nameField), []),
  supported_versions: withDefault(z.array(nameField), []),
  primary_evaluator: withDefault(z.string().trim().toLowerCase(), 'rule'),
  initial_state: withExactNumbers(withDefault(withoutSecrets(jsonObjectSchema), {})),
  case_assertions: withDefault(z.array(assertionSchema), []),
  case_rubric: optionalField(textField),
  turns: z.array(turnSchema).min(1, 'a case needs a turn').max(MAX_TURNS),
  review_status: optionalField(enumSchema('draft', 'approved', 'rejected')),
  ...TIMESTAMP_FIELDS,
});
export type Dialogue = z.output<typeof fieldsSchema>;

function checkPositions({ turns, case_assertions }: Dialogue, context: z.RefinementCtx): void {
  const report = (path: PropertyKey[], message: string) =>
    context.addIssue({ code: 'custom', path, message });
  function checkAssertions(assertions: Assertion[], ...path: PropertyKey[]): void {
    for (const [index, { turn_position: turn = 1 }] of assertions.entries())
      if (turn > turns.length) report([...path, index, 'turn_position'], `the case has no turn ${turn}`);
  }
  checkAssertions(case_assertions, 'case_assertions');
  for (const [index, { position = index + 1, assertions }] of turns.entries()) {
    if (position !== index + 1)
      report(['turns', index, 'position'], `expected ${index + 1}: turns count from 1, in order`);
    checkAssertions(assertions, 'turns', index, 'assertions');
  }
}

export const dialogueSchema = fieldsSchema.superRefine(checkPositions, {
  when: ({ issues }) => issues.length === 0,
});

/** Every assertion, those of the turns first. One with no `turn_position` is about the whole case. */
export function assertionsOf({ turns, case_assertions }: Dialogue): Assertion[] {
  const ofTurns = turns.flatMap(({ assertions }, index) =>
    assertions.map((assertion) => ({ ...assertion, turn_position: assertion.turn_position ?? index + 1 })),
  );
  return [...ofTurns, ...case_assertions];
}
