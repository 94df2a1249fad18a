import { z } from 'zod';
import { policySchema } from '../guard/index.ts';
import { configVersionSchema, experimentSchema } from './experiment.ts';
import { mcpSettingsSchema, serveSettingsSchema } from './server-settings.ts';

export const configSchema = z
  .strictObject({
    version: configVersionSchema,
    guard: policySchema.prefault({}),
    bench: experimentSchema.optional(),
    serve: serveSettingsSchema.optional(),
    mcp: mcpSettingsSchema.optional(),
  })
  .meta({ title: 'mantlet.yaml' });

export type Config = z.output<typeof configSchema>;

/** What mantlet.schema.json holds, for editors. */
export function configJsonSchema(): unknown {
  return configSchema.toJSONSchema({ io: 'input', target: 'draft-7' });
}
