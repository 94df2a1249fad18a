import { z } from 'zod';
import { type Policy, policySchema } from '../../guard/policy/schema.ts';
import { readYaml } from '../../input/read-yaml.ts';

export const CONFIG_FILE = 'mantlet.yaml';

export const configSchema = z
  .strictObject({
    version: z.literal(1, 'this Mantlet reads format version 1; a later one needs an upgrade').default(1),
    guard: policySchema.prefault({}),
  })
  .meta({ title: 'mantlet.yaml' });

/** Reads the `guard:` section of a config file, for `createGuard({ policy })`. */
export async function loadPolicy(path = CONFIG_FILE): Promise<Policy> {
  return (await readYaml(path, configSchema)).guard;
}
