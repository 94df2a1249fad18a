import { createHmac, randomBytes } from 'node:crypto';
import { assertionsOf, type Case } from '../../bench/index.ts';
import { secretFile } from '../../store/index.ts';
import { hideLikelySecrets, hideUnusualWords } from '../../util/secrets/index.ts';
import { hidePaths } from './local-paths.ts';

/** Removes from a bundle what its readers must not learn. */
export type Scrubber = Awaited<ReturnType<typeof createScrubber>>;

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

/** A read-only state folder cannot keep a key, and then any random one will do. */
function digestKey(home: string): string | Buffer {
  try {
    return secretFile(home, 'key');
  } catch {
    return randomBytes(32);
  }
}

export async function createScrubber(cases: AsyncIterable<Case>, home: string) {
  const knownWords = new Set<string>();
  for await (const testCase of cases)
    for (const name of toolNamesIn(testCase))
      for (const word of [name, ...name.split(/[^\w-]+/)]) knownWords.add(word);
  const key = digestKey(home);
  return {
    /**
     * A bundle holds no header, argument or result, but a message or an assertion may repeat a secret from one, in any
     * shape. So this hides every word that is neither an ordinary word nor the name of a case's tool. Paths are hidden
     * first, while they are still whole.
     */
    text: (text: string) =>
      hideLikelySecrets(hideUnusualWords(hideLikelySecrets(hidePaths(text)), knownWords)),
    /**
     * With a case's plain digest, a reader could test guesses at what the bundle hides of that case. This returns a
     * keyed digest, which is the same in every export from one state folder.
     */
    digest: (digest: string) =>
      `hmac-sha256:${createHmac('sha256', key).update(`case digest ${digest}`).digest('hex')}`,
  };
}
