import type { SettledPolicy } from '../guard/index.ts';
import { warn } from '../util/files/index.ts';
import { canonicalJson, type Locate, MantletError, type Path } from '../util/index.ts';

// Names that are valid in a policy, and yet do not do what they seem to.

/** Also the first of a list that was split at a comma between the quotes. */
const IN_CURLY_QUOTES = /^[“”„‘’‚«»].*[“”‘’«»"']$|^[“„][^“”]*$/s;

/** Each key and text that is matched against a call. */
function* namesUnder(value: unknown, path: Path): Generator<[name: string, path: Path]> {
  if (typeof value === 'string' && path.at(-1) !== 'reason') yield [value, path];
  if (typeof value !== 'object' || value === null) return;
  for (const [key, inner] of Object.entries(value)) {
    yield [key, [...path, key]];
    yield* namesUnder(inner, [...path, key]);
  }
}

function refuseCurlyQuotes(policy: SettledPolicy, text: string, locate: Locate): void {
  for (const [name, path] of namesUnder(policy, ['guard'])) {
    if (!IN_CURLY_QUOTES.test(name)) continue;
    // A name that is not in the text as it stands was written with escapes, and so in straight quotes.
    if (!text.includes(name) || text.includes(`"${name}`) || text.includes(`'${name}`)) continue;
    throw new MantletError(`${locate(path)}: ${name} is in curly quotes, which would be part of the name.`, {
      hint: 'Write straight quotes in their place, or around them if the name does have them.',
    });
  }
}

/** A tool's name matches in any letter case, so two such entries are merged, unless that would lose a setting. */
function checkTwins({ tools }: SettledPolicy, locate: Locate): void {
  const seen = new Map<string, { twin: string; merged: Record<string, unknown> }>();
  for (const [name, entry] of Object.entries(tools)) {
    const { twin, merged = {} } = seen.get(name.toLowerCase()) ?? {};
    seen.set(name.toLowerCase(), { twin: name, merged: { ...merged, ...entry } });
    if (twin === undefined) continue;
    const place = locate(['guard', 'tools', name]);
    const problem = `"${twin}" and "${name}" are one tool, since letter case is ignored`;
    const [clash] =
      Object.entries(entry).find(
        ([key, value]) => key in merged && canonicalJson(merged[key]) !== canonicalJson(value),
      ) ?? [];
    if (clash)
      throw new MantletError(`${place}: ${problem}, and both set ${clash}.`, { hint: 'Merge the two.' });
    warn(place, `${problem}. Merge the two.`);
  }
}

export function checkNames(policy: SettledPolicy, { text, locate }: { text: string; locate: Locate }): void {
  refuseCurlyQuotes(policy, text, locate);
  checkTwins(policy, locate);
}
