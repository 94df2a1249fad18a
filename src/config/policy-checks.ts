import type { ResolvedPolicy } from '../guard/index.ts';
import { warn } from '../util/files/index.ts';
import { canonicalJson, type KeyPath, type Locator, MantletError } from '../util/index.ts';

// Catches names in a policy file that the schema accepts, but that would not do what they seem to.

/** Also matches the first half of a name that YAML split at a comma between the quotes. */
const IN_CURLY_QUOTES = /^[“”„‘’‚«»].*[“”‘’«»"']$|^[“„][^“”]*$/s;

/** Each key and string of a policy that is matched against a call. */
function* namesUnder(value: unknown, path: KeyPath): Generator<[name: string, path: KeyPath]> {
  if (typeof value === 'string' && path.at(-1) !== 'reason') yield [value, path];
  if (typeof value !== 'object' || value === null) return;
  for (const [key, inner] of Object.entries(value)) {
    yield [key, [...path, key]];
    yield* namesUnder(inner, [...path, key]);
  }
}

export function refuseCurlyQuotes(policy: ResolvedPolicy, text: string, locate: Locator): void {
  for (const [name, path] of namesUnder(policy, ['guard'])) {
    if (!IN_CURLY_QUOTES.test(name)) continue;
    // A name that does not appear literally in the file was written with escapes, and so in straight quotes.
    if (!text.includes(name) || text.includes(`"${name}`) || text.includes(`'${name}`)) continue;
    throw new MantletError(`${locate(path)}: ${name} is in curly quotes, which would be part of the name.`, {
      hint: 'Write straight quotes in their place, or around them if the name does have them.',
    });
  }
}

/** A tool's name matches in any letter case, so two such entries are merged, unless that would lose a setting. */
export function checkDuplicateTools({ tools }: ResolvedPolicy, locate: Locator): void {
  const seen = new Map<string, { earlier: string; merged: Record<string, unknown> }>();
  for (const [name, entry] of Object.entries(tools)) {
    const { earlier, merged = {} } = seen.get(name.toLowerCase()) ?? {};
    seen.set(name.toLowerCase(), { earlier: name, merged: { ...merged, ...entry } });
    if (earlier === undefined) continue;
    const location = locate(['guard', 'tools', name]);
    const problem = `"${earlier}" and "${name}" are one tool, since letter case is ignored`;
    const [clash] =
      Object.entries(entry).find(
        ([key, value]) => key in merged && canonicalJson(merged[key]) !== canonicalJson(value),
      ) ?? [];
    if (clash)
      throw new MantletError(`${location}: ${problem}, and both set ${clash}.`, { hint: 'Merge the two.' });
    warn(location, `${problem}. Merge the two.`);
  }
}
