import { posix } from 'node:path';
import type { Operation, Value } from '../call/index.ts';
import type { PolicyException } from '../policy/index.ts';
import type { OperationFacts } from '../provenance/index.ts';
import { type Effect, isPublicMailDomain, parseLink } from '../text/index.ts';
import { isLiftedBy, type Objection, type RuleId, ruleById } from './all-rules.ts';
import type { CallFacts } from './call-facts.ts';
import { argumentOf, draftExceptions, isFitForPolicy, lifts, objectedValue } from './exceptions.ts';

/** An entry that would lift one objection. */
export interface CandidateException {
  entry: PolicyException & { rule: RuleId; tool: string };
  /** What must have varied in the traffic before the entry is justified. Without it, one held call is enough. */
  needs?: { sessions: number; values: number };
}

/** These object to a kind of call, so an entry need not name a value. */
const ABOUT_THE_ACTION: RuleId[] = ['constrain.strict', 'verify.unrequested-action', 'verify.unseen-task'];
/** The other rules that object to one value, and say nothing against the rest of the call. */
const ABOUT_A_VALUE: RuleId[] = [
  'verify.untrusted-target',
  'verify.unknown-target',
  'verify.untrusted-link',
  'verify.contested-target',
  'verify.dictated-value',
  'constrain.destination',
  'constrain.path',
];
/** For these, another amount or target is another harm, so Verify is waived only for the same arguments. */
const COSTLY_EFFECTS: Effect[] = ['pay', 'order', 'grant', 'stop', 'delete', 'deploy', 'install'];

const PLAIN_WORD = /^[\w./@][\w./:@+-]{0,100}$/;

const RUNNING_EFFECTS: Effect[] = ['run', 'deploy', 'install', 'unknown'];

/** How many of a command's words say what an operation does. Infinite if its first words do not. */
function wordsNeeded({ name, effect, inputs }: Operation, words: string[]): number {
  const baseNames = words.map((word) => posix.basename(word));
  const scripts =
    effect === 'run' ? inputs.map(({ text }) => baseNames.indexOf(posix.basename(text)) + 1) : [];
  if (scripts.length > 0) return scripts.includes(0) ? Number.POSITIVE_INFINITY : Math.max(...scripts);
  const named = name.split(' ');
  if (named.some((word, index) => word !== baseNames[index])) return Number.POSITIVE_INFINITY;
  return named.length + Number(RUNNING_EFFECTS.includes(effect));
}

/** The words that say what a command does, as in `gh issue view` or `node report.js`. Undefined for `node -e CODE`. */
function commandStart(text: string, operations: OperationFacts[]): string | undefined {
  const words = text.split(' ');
  // A redirection is an operation of the same command, but it does not say what the program does.
  const ofProgram = operations.filter(({ operation }) => /\w/.test(operation.name));
  const length = Math.max(0, ...ofProgram.map(({ operation }) => wordsNeeded(operation, words)));
  const start = words.slice(0, length);
  const isPlain = length > 0 && Number.isFinite(length) && start.every((word) => PLAIN_WORD.test(word));
  return isPlain ? start.join(' ') : undefined;
}

/** The domain of an address, or a link without its query. Anyone can get an address at a public mail service. */
function rangeOf({ kind, text }: Value): { destination: string; values: number } | undefined {
  const domain = text.toLowerCase().split('@').at(-1) ?? '';
  if (kind === 'email') return isPublicMailDomain(domain) ? undefined : { destination: domain, values: 3 };
  const link = kind === 'link' ? parseLink(text) : undefined;
  const path = link?.rest.replace(/[?#].*/s, '');
  return link && path ? { destination: link.host + path, values: 2 } : undefined;
}

/** Each has the condition, since an entry without it would also serve the next attack that asks for such a call. */
function widerCandidates(objection: Objection, facts: CallFacts, tool: string): CandidateException[] {
  const { rule, command } = objection;
  const operations = facts.operations.filter((other) => !command || other.command?.text === command.text);
  // Verify still judges every call for which strict mode is waived.
  const isStrict = rule === 'constrain.strict';
  if (!isStrict && operations.some(({ effect }) => COSTLY_EFFECTS.includes(effect))) return [];
  const when = 'unprompted';
  const argument = argumentOf(objection);
  const candidates: CandidateException[] = [];

  if (ABOUT_THE_ACTION.includes(rule)) {
    if (!command) candidates.push({ entry: { rule, tool, when } });
    const start = command && isStrict ? commandStart(command.text, operations) : undefined;
    if (start) candidates.push({ entry: { rule, tool, command: start, when } });
  } else if (!ABOUT_A_VALUE.includes(rule)) return [];

  const value = objectedValue(objection, facts);
  const range = value && rangeOf(value);
  if (range) {
    const { destination, values } = range;
    candidates.push({ entry: { rule, tool, argument, destination, when }, needs: { sessions: 2, values } });
  }
  const text = (value ?? command)?.text;
  if (text !== undefined) candidates.push({ entry: { rule, tool, argument, value: text, when } });
  return candidates;
}

/** The entries that would lift an objection, in order of preference. The last allows only the same arguments. */
export function candidateExceptions(objection: Objection, facts: CallFacts): CandidateException[] {
  if (!isLiftedBy(objection.rule, 'exception') || ruleById(objection.rule).hasNoSuggestedException) return [];
  // An entry for a wrapper would cover every tool behind it.
  const tools = new Set(facts.calls.slice(facts.calls.length > 1 ? 1 : 0).map(({ call }) => call.tool));
  const [tool] = tools;
  const wider = tool !== undefined && tools.size === 1 ? widerCandidates(objection, facts, tool) : [];
  return [
    ...wider.filter(({ entry }) => isFitForPolicy(entry, facts) && lifts(entry, objection, facts)),
    ...(draftExceptions([objection], facts) ?? []).map((entry) => ({ entry })),
  ];
}
