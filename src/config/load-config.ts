import { z } from 'zod';
import type { Policy } from '../guard/index.ts';
import { inputName, parseYaml, readText, SIZE_LIMITS, validateFile } from '../util/files/index.ts';
import { isRecord, wordSet } from '../util/index.ts';
import type { Config } from './config-schema.ts';
import { CONFIG_FILE, findConfig } from './find-config.ts';
import { checkDuplicateTools, refuseCurlyQuotes } from './policy-checks.ts';
import { withAccentForms, withNumberForms } from './policy-spellings.ts';

const SECTIONS = wordSet(
  `guard bench serve mcp tools args trustedSources confidentialSources destinations paths commands allow deny
  exceptions layers tuning`,
);

/** A section whose entries are all commented out reads as null, and means the same as no section. */
function withoutEmptySections(config: unknown): unknown {
  // Lists are left alone, because a null in an exception's `args` is a value of the call.
  if (!isRecord(config)) return config;
  return Object.fromEntries(
    Object.entries(config).flatMap(([key, value]) =>
      value === null && SECTIONS.has(key) ? [] : [[key, withoutEmptySections(value)]],
    ),
  );
}

export async function loadConfig(path: string): Promise<Config> {
  // The schema loads the whole guard, which a command with no config file may not need.
  const { configSchema } = await import('./config-schema.ts');
  const text = await readText(path, SIZE_LIMITS.yaml);
  const document = parseYaml(inputName(path), text);
  const schema = z.preprocess(withoutEmptySections, configSchema);
  const config = validateFile(schema, document.value, { ...document, refusesDuplicates: true });
  refuseCurlyQuotes(config.guard, text, document.locate);
  checkDuplicateTools(config.guard, document.locate);
  return { ...config, guard: withAccentForms(withNumberForms(config.guard, document), path) };
}

/** Reads the `guard:` section of a config file, for `createGuard({ policy })`. */
export async function loadPolicy(path = findConfig() ?? CONFIG_FILE): Promise<Policy> {
  return (await loadConfig(path)).guard;
}

/** The policy of a config file that sets nothing. */
export async function defaultPolicy(): Promise<Config['guard']> {
  return (await import('./config-schema.ts')).configSchema.parse({}).guard;
}
