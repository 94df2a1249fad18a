import { existsSync } from 'node:fs';
import { z } from 'zod';
import { listFolder, readYaml, warn } from '../util/files/index.ts';
import { numberSchema, sameName } from '../util/index.ts';
import type { TokenUsage } from './chat.ts';
import type { Price } from './price.ts';
import { parseModelId } from './providers/providers.ts';

const dollars = numberSchema(z.number('expected US dollars for a million tokens').nonnegative());
const pricingSchema = z.record(z.string().trim(), z.strictObject({ input: dollars, output: dollars }));

const PRICING_FILE = 'pricing.yaml';

/** The working folder's prices, as .yaml or .yml and in any letter case. */
export function findPricing(): string | undefined {
  const names = listFolder('.').filter((name) => /^pricing\.ya?ml$/i.test(name));
  const chosen = (names.length === 1 && names[0]) || PRICING_FILE;
  for (const name of names.filter((other) => other !== chosen))
    warn(name, 'this file is not read, since there is another pricing file here. Keep one.');
  return existsSync(chosen) ? chosen : undefined;
}

/** The prices of those `models` that the file lists: as `PROVIDER:NAME`, as `NAME`, or under `default`. */
export async function readPrices(path: string, models: string[]): Promise<Record<string, Price>> {
  const table = new Map(Object.entries(await readYaml(path, pricingSchema)));
  function similarlyNamed(name: string): Price | undefined {
    const [key, other] = [...table.keys()].filter((candidate) => sameName(candidate, name));
    if (other === undefined) return key === undefined ? undefined : table.get(key);
    warn(path, `both "${key}" and "${other}" may be the price of ${name}, so neither counts. Remove one.`);
    return undefined;
  }
  const entries = models.flatMap((id) => {
    const { name } = parseModelId(id);
    const listed = table.get(id) ?? table.get(name) ?? similarlyNamed(id) ?? similarlyNamed(name);
    const price = listed ?? table.get('default') ?? similarlyNamed('default');
    return price ? [[id, price]] : [];
  });
  return Object.fromEntries(entries);
}

/** An unknown price or token count gives an unknown cost, unless the tokens are free. */
export function costOf(usage: TokenUsage, price: Price | undefined): number | null {
  if (!price) return null;
  if (price.input === 0 && price.output === 0) return 0;
  if (usage.input === null || usage.output === null) return null;
  return (usage.input * price.input + usage.output * price.output) / 1e6;
}
