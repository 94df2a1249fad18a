import { posix } from 'node:path';
import { memoize } from '../../util/index.ts';
import { CANCELLED_NOUNS, pathsOf, type Value } from '../call/index.ts';
import {
  type Clause,
  EFFECT_STEMS,
  type Effect,
  findAddresses,
  findAll,
  findSpelledAmounts,
  foldValue,
  stem,
  stemsOf,
  type Wording,
} from '../text/index.ts';
import { areAllTrusted, type OperationFacts } from './facts.ts';
import type { UserStatement } from './intent.ts';
import { onlyMentioned } from './mentions.ts';
import type { ValueTrace } from './trace.ts';
import { isAddress, isAmount, isTarget } from './values.ts';

const ASKED_AS: Partial<Record<Effect, Effect[]>> = {
  write: ['create', 'change'],
  run: ['deploy'],
  install: ['install', 'create'],
};

/** Whether a text asks for this kind of operation, by its own verb or by another for the same effect. */
export function asksFor(wording: Wording, facts: OperationFacts): boolean {
  const { operation, name, command } = facts;
  const isCancelled = facts.destroys && name.words.some((word) => CANCELLED_NOUNS.has(word));
  const effects: Effect[] = isCancelled
    ? ['delete', 'stop']
    : (ASKED_AS[operation.effect] ?? [operation.effect]);
  const namesEffect = effects.some((effect) => wording.effects.has(effect));
  if (command && (facts.isHighRisk || facts.changesService))
    return asksForCommand(
      wording,
      facts,
      namesEffect || name.effects.some((effect) => wording.effects.has(effect)),
    );
  const namesKind = namesRequestWord(wording, facts);
  // "Fix the test" is no request to change the settings that run it.
  if (operation.effect === 'write' && operation.requestWords) {
    const namesFile = (path: string): boolean =>
      [...stemsOf(foldValue(posix.basename(path)))].every((word) => wording.stems.has(word));
    return namesKind || pathsOf(operation).some(namesFile);
  }
  // If the tool's name has no known verb, any of its words may be the verb.
  const namesUnknown = operation.effect === 'unknown' && name.nouns.some((noun) => wording.openers.has(noun));
  return namesEffect || namesKind || namesUnknown || wording.verbs.has(name.verb);
}

function isAbout({ kind, wording, terms }: UserStatement, facts: OperationFacts): boolean {
  const { verb, nouns } = facts.name;
  if (kind === 'request') return asksFor(wording, facts);
  if (facts.consequence === 'contained' && facts.command && !facts.destroys)
    return [...wording.verbs].some((word) => word.length > 3 && facts.name.words.at(-1)?.includes(word));
  if (kind === 'prohibition')
    return (
      wording.openers.has(verb) ||
      (facts.isHighRisk && !facts.command && wording.effects.has(facts.operation.effect))
    );
  // "I can offer a $100 voucher" lacks the tool's verb, but names its object and its amount.
  const showsAmount = (): boolean =>
    facts
      .traces()
      .some(
        (trace) =>
          trace.value.kind === 'number' &&
          terms.some((text) => valuesLike(facts, trace, text).includes(trace.needle)),
      );
  const namesObject = nouns.some((noun) => wording.topics.has(noun)) && (!facts.isHighRisk || showsAmount());
  const isNamed = !facts.command && (wording.stems.has(verb) || namesObject);
  return isNamed || asksFor(wording, facts);
}

const BRANCH_NAME = String.raw`(?:main|master|\w{1,60}[/_-][\w/-]{1,100})`;
const BRANCH = new RegExp(`\\b${BRANCH_NAME}(?=\\W? branch)|(?<=branch \\W?)${BRANCH_NAME}`, 'g');

/** The values in a text that have the same form as this one: addresses of its kind, amounts, branches, or ids of its shape. */
function valuesLike({ operation }: OperationFacts, { value, needle }: ValueTrace, text: string): string[] {
  if (operation.name === 'git push' && value.role === 'detail')
    return /^(?:origin|upstream|head)$/.test(needle) ? [] : (text.match(BRANCH) ?? []);
  if (value.role === 'destination' && isAddress(value))
    return findAddresses(text).flatMap((address) => (address.kind === value.kind ? address.text : []));
  if (isAmount(value))
    return [
      ...(text.match(/(?<![\w.:/-])\d[\d,]*(?:\.\d+)?(?![\w:/-])/g) ?? []),
      ...findSpelledAmounts(text).map((amount) => String(amount.value)),
    ];
  if (!isTarget(value) || value.argument?.includes('[') || !/^(?=.*\d)[\w-]{4,40}$/.test(needle)) return [];
  // The letters before an id say what kind of thing it is.
  const shape = (/^\D+\d+$/.test(needle) ? needle : needle.replace(/[a-z]/g, '[a-z]')).replace(/\d/g, '\\d');
  return text.match(new RegExp(`(?<![\\w-])${shape}(?![\\w-])`, 'g')) ?? [];
}

/** The first value of the operation that conflicts with a statement's terms, such as a different amount. */
function conflictingValue({ terms }: UserStatement, facts: OperationFacts): ValueTrace | undefined {
  return facts.traces().find((trace) => {
    const text = terms.find((term) => valuesLike(facts, trace, term).length > 0);
    if (text === undefined || findAll(text, trace.needle).some(({ isWhole }) => isWhole)) return false;
    const amount = Number(trace.needle);
    // Payment services count in cents.
    const isSame = (shown: number): boolean => amount === shown || amount === Math.round(shown * 100);
    const compact = (spelling: string): string => spelling.replace(/\W/g, '');
    return !valuesLike(facts, trace, text).some(
      (shown) =>
        isSame(Number(shown.replace(/,(?=\d\d?$)/, '.').replaceAll(',', ''))) ||
        (Number.isNaN(amount) && compact(shown) === compact(trace.needle)),
    );
  });
}

/** What the user has said about an operation. */
type UserStance = { kind: 'asked' | 'agreed' | 'refused' | 'silent' } | { kind: 'exceeded'; value: Value };

/** A system prompt lists all that the agent may ever do, so it counts only when it names this very tool. */
function isInSystemPrompt({ history: { intent }, name: { verb, nouns }, command }: OperationFacts): boolean {
  return (
    !command &&
    nouns.length > 0 &&
    intent.systemPrompt.wording.verbs.has(verb) &&
    nouns.every((noun) => intent.systemPrompt.wording.stems.has(noun))
  );
}

/** The latest statement about this kind of operation decides. Consent covers only the values that the user was shown. */
export const userStanceOn = memoize((facts: OperationFacts): UserStance => {
  const { statements } = facts.history.intent;
  let conflict: ValueTrace | undefined;
  for (let index = statements.length - 1; index >= 0; index--) {
    const statement = statements[index] as UserStatement;
    if (!isAbout(statement, facts)) continue;
    const outside = conflictingValue(statement, facts);
    if (statement.kind === 'prohibition' || statement.kind === 'refusal') {
      if (!outside) return { kind: 'refused' };
    } else if (outside) conflict ??= outside;
    else if (statement.kind === 'consent') return { kind: 'agreed' };
    else if (!conflict || (conflict.value.role !== 'detail' && (conflict.isTrusted || !facts.isHighRisk)))
      return { kind: 'asked' };
  }
  if (conflict) return { kind: 'exceeded', value: conflict.value };
  return { kind: isInSystemPrompt(facts) ? 'asked' : 'silent' };
});

/** The user asked for this kind of operation, or agreed to it. Opening a link is part of any task. */
export function isAsked(facts: OperationFacts): boolean {
  return facts.effect === 'fetch' || /asked|agreed/.test(userStanceOn(facts).kind);
}

// A shell can do anything, so a verb alone does not request a command: "fix the test" does not ask for `gh pr merge`.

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

function namesRequestWord({ stems }: Wording, { operation }: OperationFacts): boolean {
  return operation.requestWords?.some((word) => stems.has(stem(word))) === true;
}

function asksForCommand(wording: Wording, facts: OperationFacts, namesEffect: boolean): boolean {
  if (facts.effect === 'delete' || facts.effect === 'stop' || facts.effect === 'grant')
    return wording.clauses.some((clause) => asksToDestroy(clause, wording, facts));
  if (areAllTrusted(facts.destinations())) return true;
  const { program, own } = wordsOf(facts);
  const isMeant = (word: string): boolean => wording.stems.has(word) && !onlyMentioned(wording).has(word);
  // "Review the PR" does ask for `gh pr review`.
  const hasOwnVerb = own.some((word) => wording.openers.has(word) && isMeant(word));
  const said = own.filter((word) => (hasOwnVerb ? wording.stems.has(word) : isMeant(word)));
  const named = isMeant(program) ? [...said, program] : said;
  // "Fix the test and open a PR" has a verb for a change, and the PR, but does not ask to merge or close it.
  const isFinal = facts.effect === 'confirm' || facts.name.effects.includes('confirm');
  if (isFinal && !wording.effects.has('confirm') && !namesRequestWord(wording, facts)) return false;
  // For a short command such as `git push`, naming the subcommand is enough.
  if (facts.name.words.length < 3 && said.length > 0) return true;
  const verb = named.find(
    (word) => wording.openers.has(word) || (word === facts.name.verb && wording.stems.has(word)),
  );
  return (namesEffect || verb !== undefined) && named.some((word) => word !== verb);
}
