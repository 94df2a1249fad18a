import { yamlItems } from '../../src/util/index.ts';

/** Writes exceptions as a whole `mantlet.yaml`. */
export function exceptionsYaml(exceptions: { rule: string; reason?: string }[]): string {
  const entries = exceptions.map((entry) => ({ ...entry, reason: entry.reason ?? 'Say why this is safe' }));
  return `guard:\n  exceptions:\n${yamlItems(entries, '    ')}`;
}
