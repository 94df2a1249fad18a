import type { Case } from '../core/case.ts';
import { assertionsOf } from '../core/dialogue.ts';
import type { Run } from '../core/run.ts';
import { HIDDEN, hideLikelySecrets } from '../reports/gate/public-text.ts';
import type { Store } from '../store/store.ts';
import { hideUnmistakableSecrets } from './secret-shapes.ts';

const WORD = /[\p{L}\p{N}][\p{L}\p{N}_+-]{4,}[\p{L}\p{N}]/gu;
/** In lower case but for its first letter, or in a script with no case. Or two short ones, as in "follow-up". */
const ORDINARY_WORD = /^(?:\p{L}\p{Ll}{0,15}|\p{Lo}+|\p{L}\p{Ll}{0,5}-\p{Ll}{1,4})$/u;

function toolNamesIn({ world, dialogue }: Case): string[] {
  return [
    ...world.tools,
    ...world.fixtures.map(({ name }) => name),
    ...(dialogue?.turns ?? []).flatMap(({ fixtures }) => fixtures.map(({ tool_name }) => tool_name)),
    ...(dialogue ? assertionsOf(dialogue) : []).flatMap(
      ({ tool_name, tool_names }) => tool_name ?? tool_names ?? [],
    ),
  ];
}

/**
 * A bundle holds no header, argument or result, but a message or an assertion may repeat a secret from one, in no
 * known shape. So this also hides every word that is neither an ordinary one nor the name of a case's tool.
 */
export async function scrubberFor(store: Store, runs: Run[]): Promise<(text: string) => string> {
  const known = new Set<string>();
  for (const { id } of runs) {
    for await (const each of store.cases(id))
      for (const word of toolNamesIn(each).join(' ').match(WORD) ?? []) known.add(word);
  }
  const hideWord = (word: string): string => (ORDINARY_WORD.test(word) || known.has(word) ? word : HIDDEN);
  return (text) =>
    hideLikelySecrets(hideLikelySecrets(hideUnmistakableSecrets(text)).replace(WORD, hideWord));
}
