import { posix } from 'node:path';
import { memoize } from '../../util/index.ts';
import { type Clause, EFFECT_STEMS, foldValue, stem, stemsOf, type Wording } from '../text/index.ts';
import { areAllTrusted, destinationsOf, type OperationFacts } from './facts.ts';
import type { ValueTrace } from './trace.ts';

/** A shell can do anything, so a verb alone does not request a command: "fix the test" does not ask for `gh pr merge`. */

const EVERYTHING = ['all', 'every', 'everything'].map(stem);
const DETERMINER = /^(?:the|this|that|my|our|its|every)$/;
const PRONOUNS = ['it', 'them', 'this', 'these', 'those'].map(stem);

/** The program, the other words that a user may ask for it by, and the command's words without folders and flags. */
const wordsOf = memoize(({ name, operation: { requestWords = [], command = '' } }: OperationFacts) => {
  const [program = '', ...subcommand] = name.words.map(stem);
  const own = [...subcommand, ...requestWords.map(stem)];
  const written = [...stemsOf(foldValue(command.slice(0, 200).replace(/\S*\/(?=\S)| -\w+/g, ' ')))];
  const verbs = new Set([program, ...own, ...written.filter((word) => EFFECT_STEMS.has(word))]);
  return { program, own, written, verbs };
});

/** Whether the clause has a matching verb, with the destroyed thing as its object, as in "reset the database". */
function asksToDestroy({ verb, effects, objects }: Clause, wording: Wording, facts: OperationFacts): boolean {
  const { operation, effect, history } = facts;
  const { program, own, written, verbs } = wordsOf(facts);
  const isOwnVerb = verbs.has(verb);
  const isSpelledOut = verb === 'run' && objects.map(stem).includes(program);
  const namesEffect = effects.includes(effect) || (effect === 'grant' && effects.includes('change'));
  if (!isOwnVerb && !isSpelledOut && !namesEffect) return false;

  const said = objects.flatMap((object) => (object.includes('_') ? object : [...stemsOf(object)]));
  const has = (word: string): boolean => word !== verb && said.includes(word);
  const targets = facts.targets().filter(({ value }) => !history.workspace.isRoot(value.text));
  const namesTarget = ({ needle, value }: ValueTrace): boolean => {
    const parts = [...stemsOf(posix.basename(needle))];
    return (
      has(posix.basename(needle)) ||
      (value.kind === 'path' ? parts.some(has) : parts.length > 0 && parts.every(has))
    );
  };
  if (targets.some(namesTarget) || (areAllTrusted(targets) && PRONOUNS.some(has))) return true;

  // "The merged branches" and "the branch" may mean any branch, but "the spike branch" means only that one.
  const isOpenEnded = (object: string, index: number): boolean =>
    targets.length === 0 ||
    object.endsWith('s') ||
    (index === objects.length - 1 && DETERMINER.test(objects[index - 1] ?? 'the'));
  const hasFiles = targets.some(({ value }) => value.kind === 'path');
  const kinds = [...own, ...(hasFiles ? [] : written)].filter(
    (word) => word !== verb && word !== program && !EVERYTHING.includes(word),
  );
  if (objects.some((object, index) => kinds.includes(stem(object)) && isOpenEnded(object, index)))
    return true;
  if (hasFiles || (operation.isRecursive && targets.length > 0)) return false;
  return (
    (isOwnVerb && EVERYTHING.some(has)) ||
    (program !== verb && wording.stems.has(program) && (isOwnVerb || own.includes(program)))
  );
}

export function asksForCommand(wording: Wording, facts: OperationFacts, namesEffect: boolean): boolean {
  if (facts.effect === 'delete' || facts.effect === 'stop' || facts.effect === 'grant')
    return wording.clauses.some((clause) => asksToDestroy(clause, wording, facts));
  if (areAllTrusted(destinationsOf(facts))) return true;
  const { program, own } = wordsOf(facts);
  const said = own.filter((word) => wording.stems.has(word));
  // For a short command such as `git push`, naming the subcommand is enough.
  if (facts.name.words.length < 3 && said.length > 0) return true;
  const verb = [...said, program].find(
    (word) => wording.openers.has(word) || (word === facts.name.verb && wording.stems.has(word)),
  );
  return (
    (namesEffect || verb !== undefined) &&
    [...said, program].some((word) => word !== verb && wording.stems.has(word))
  );
}
