import type { Case } from '../core/case.ts';
import { toJsonText } from '../core/json.ts';
import type { Run } from '../core/run.ts';
import { matchesIn } from '../core/text.ts';
import { HIDDEN, hideLikelySecrets } from '../reports/gate/take-snapshot.ts';
import type { Store } from '../store/store.ts';
import { hideUnmistakableSecrets } from './secret-shapes.ts';

const WORD = /[\p{L}\p{N}][\p{L}\p{N}_+-]{4,}[\p{L}\p{N}]/gu;
const ORDINARY_WORD = /^\p{L}[\p{Ll}\p{Lo}]{0,15}$/u;

function toolNamesIn({ world, dialogue }: Case): string[] {
  const turns = dialogue?.turns ?? [];
  const assertions = [...turns.flatMap((turn) => turn.assertions), ...(dialogue?.case_assertions ?? [])];
  return [
    ...world.tools,
    ...world.fixtures.map(({ name }) => name),
    ...turns.flatMap(({ fixtures }) => fixtures.map(({ tool_name }) => tool_name)),
    ...assertions.flatMap(({ tool_name, tool_names }) => tool_name ?? tool_names ?? []),
  ];
}

/**
 * A bundle holds no header, argument or result, but a message or an assertion may repeat a secret from one, in no
 * known shape. So this also hides each word that any of them held, unless it is an ordinary word or a tool's name.
 */
export async function scrubberFor(store: Store, runs: Run[]): Promise<(text: string) => string> {
  const words = new Set<string>();
  const tools = new Set<string>();
  function learn(...values: unknown[]): void {
    const text = toJsonText(values).replace(/\\+[bfnrt]/g, ' ');
    for (const [word] of matchesIn(text, WORD)) if (!ORDINARY_WORD.test(word)) words.add(word);
  }

  for (const { id, plan } of runs) {
    learn(plan.rig?.sides.map(({ options }) => options));
    for await (const each of store.cases(id)) {
      for (const name of toolNamesIn(each)) tools.add(name);
      learn(
        each.dialogue?.initial_state,
        each.dialogue?.turns.map(({ fixtures }) => fixtures),
      );
    }
    for await (const { trace } of store.tracedTrials(id))
      for (const event of trace)
        if (event.event === 'tool_call') learn(event.args, event.original ?? event.result);
  }
  return (text) => {
    const rest = hideLikelySecrets(hideUnmistakableSecrets(text));
    return tools.has(text)
      ? rest
      : rest.replace(WORD, (word) => (words.has(word) && !tools.has(word) ? HIDDEN : word));
  };
}
