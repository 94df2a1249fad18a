import { assertionsOf, type Case, type Run, runsIn } from '../../bench/index.ts';
import type { Store } from '../../store/index.ts';
import { hideLikelySecrets, hideUnusualWords } from '../../util/secrets/index.ts';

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
    for await (const each of runsIn(store).cases(id))
      for (const name of toolNamesIn(each))
        for (const word of [name, ...name.split(/[^\w-]+/)]) known.add(word);
  }
  return (text) => hideLikelySecrets(hideUnusualWords(hideLikelySecrets(text), known));
}
