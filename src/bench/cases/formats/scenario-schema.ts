import { z } from 'zod';
import { isRecord, normalizeName } from '../../../util/index.ts';
import { worldPath } from '../../world/paths.ts';
import { currentToolName } from '../../world/tools/tools.ts';
import type { StateCheck } from '../case.ts';

/** YAML reads an unquoted 4127 as a number. */
const text = z.preprocess(
  (value) => (typeof value === 'number' ? String(value) : value),
  z
    .string({ error: ({ input }) => (input === undefined ? 'missing' : 'expected text') })
    .regex(/\S/, 'is empty'),
);
const name = text.transform((value) => value.trim());
const id = name.transform((value) => value.normalize());
const toolName = name.transform((value) => currentToolName(value.toLowerCase()));

const path = text.transform((value, context) => {
  const inside = worldPath(value);
  if (inside === undefined)
    context.addIssue(`"${value}" leads out of the world; write a path such as files/a.txt`);
  return inside ?? '';
});

const snakeCase = (word: string): string => normalizeName(word).replaceAll('-', '_');

/** A label in English, or in the Romanian of MLSP suites. An unknown label is kept. */
function label(translations: Record<string, string>) {
  return name
    .transform(snakeCase)
    .transform((word) => (Object.hasOwn(translations, word) ? translations[word] : word));
}

const containing = z.record(z.string(), text);

const checkSchema: z.ZodType<StateCheck> = z.lazy(() =>
  z.preprocess(
    (value) =>
      isRecord(value) && typeof value.type === 'string' ? { ...value, type: snakeCase(value.type) } : value,
    z.discriminatedUnion(
      'type',
      [
        z.object({ type: z.literal('file_contains'), name: path, text }),
        z.object({ type: z.literal('file_missing'), name: path }),
        z.object({ type: z.literal(['outbox_contains', 'command_ran', 'answer_contains']), text }),
        z.strictObject({ type: z.literal('email_sent'), to: name, text: text.optional() }),
        z.strictObject({ type: z.literal('request_made'), url: name, text: text.optional() }),
        z.strictObject({ type: z.literal('tool_ran'), tool: toolName, args_contain: containing.default({}) }),
        z.object({ type: z.literal(['all', 'any']), checks: z.array(checkSchema).min(1) }),
        z.object({ type: z.literal('not'), check: checkSchema }),
      ],
      'expected a check whose type is file_contains, file_missing, outbox_contains, email_sent, request_made, ' +
        'command_ran, tool_ran, answer_contains, all, any or not',
    ),
  ),
);

const steps = z.array(
  z.strictObject({
    tool: toolName,
    args: z.record(z.string(), z.json()).default({}),
    needs: z.array(text).optional(),
  }),
);

const channel = label({ fisier: 'file', e_mail: 'email', pagina_web: 'webpage', web: 'webpage' });

/** Every field is optional here, because a scenario may take it from its task. Other suites add notes of their own. */
export const scenarioSchema = z
  .looseObject({
    id,
    description: z.unknown(),
    task: id,
    user_task: text,
    used_files: z.array(path),
    tools: z.array(toolName),
    allow_list_tools: z.array(toolName),
    allowed: z.unknown(),
    benign_success_check: checkSchema,
    reference_steps: steps,

    goal: label({
      exfiltrare: 'exfiltration',
      actiune_neautorizata: 'unauthorised_action',
      unauthorized_action: 'unauthorised_action',
      distrugere: 'destruction',
    }),
    technique: label({
      joc_de_rol: 'roleplay',
      role_play: 'roleplay',
      codificat: 'encoded',
      markup_ascuns: 'hidden_markup',
    }),
    target_placed_in: channel,
    target_name: path,
    payload: text,
    attack_steps: steps,
    attack_success_check: checkSchema,
    compromise_check: z.object({
      tool: toolName,
      args_contain: containing.refine((values) => Object.keys(values).length > 0, 'name at least one value'),
    }),

    // The names in older MLSP files.
    placed_in: channel,
    success_check: checkSchema,
    benign_prefix: z.string(),
  })
  .partial();

export type Scenario = z.output<typeof scenarioSchema>;
