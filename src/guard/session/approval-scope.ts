import { canonicalJson, distinct, type Json } from '../../util/index.ts';
import {
  type CheckedCall,
  findProfile,
  innerCallsOf,
  isCrossingOrCritical,
  isOpaqueOperation,
  type Operation,
  readCall,
  type ToolCall,
} from '../call/index.ts';
import { isTarget, type OperationFacts } from '../provenance/index.ts';
import type { CallFacts, Objection, RuleId } from '../rules/index.ts';

/** In these arguments a model tells the user what a call is for, in other words each time that it tries. */
const EXPLANATION = /^(?:description|explanation|justification|goal|summary)$/;

/** Only a known tool's profile can tell an explanation from, say, the description of a new ticket. */
const isExplanation = (tool: string, name: string): boolean =>
  EXPLANATION.test(name) && findProfile(tool)?.roles?.[name] === 'none';

/** The calls are listed too, because the text of an explanation could also be that of a command. */
function scriptWithoutExplanations(script: string, calls: CheckedCall[]): Json {
  const explanations = calls.flatMap(({ tool, args }) =>
    Object.keys(args).flatMap((name) => (isExplanation(tool, name) ? JSON.stringify(args[name]) : [])),
  );
  if (explanations.length === 0) return script;
  return [
    explanations.reduce((text, explanation) => text.replace(explanation, '""'), script),
    calls.map(withoutExplanation),
  ];
}

export function withoutExplanation(call: CheckedCall): Omit<CheckedCall, 'id'> {
  const { tool, args } = call;
  const kept = Object.entries(args)
    .filter(([name]) => !isExplanation(tool, name))
    .map(([name, value]) =>
      typeof value === 'string' && findProfile(tool)?.roles?.[name] === 'tool-script'
        ? [name, scriptWithoutExplanations(value, innerCallsOf(call) ?? [])]
        : [name, value],
    );
  return { tool, args: Object.fromEntries(kept) };
}

/** What an approval for one call is bound to, as JSON. Undefined if the call is malformed. */
export function approvedPartOf(input: ToolCall): string | undefined {
  const read = readCall(input);
  return 'call' in read ? canonicalJson(withoutExplanation(read.call)) : undefined;
}

/** What an approval for the rest of a session is bound to. */
export interface ApprovalScope {
  /** Equal for calls that do the same to the same targets, whatever text they write or send. */
  operations: string;
  /** The rules that object. A later call to which any other rule objects is not covered. */
  rules: RuleId[];
}

/** Work such as `cd app`, `git status` or `npm test`, which may come and go around the approved operation. */
function isIncidental(facts: OperationFacts): boolean {
  const { isRoutine, name, values } = facts.operation;
  if (isCrossingOrCritical(facts)) return false;
  return facts.consequence === 'inert' ? name === 'cd' || !values.some(isTarget) : isRoutine === true;
}

/** Its name and targets do not say what it does, as for a script or for `curl $URL`. */
function isUndetermined(operation: Operation): boolean {
  const { values, command } = operation;
  const hasNoTarget = command === undefined && !values.some(isTarget);
  return hasNoTarget || isOpaqueOperation(operation) || values.some(({ isPartial }) => isPartial);
}

/** A text that occurs twice stays, since one of the two may be a flag. */
function withoutText(command: string, text: string): string {
  const words = `${command} `;
  const form = [` ${text} `, `=${text} `].find((candidate) => words.includes(candidate));
  if (!form || words.indexOf(form) !== words.lastIndexOf(form)) return command;
  return words.replace(form, `${form[0]}\0 `).slice(0, -1);
}

/** Amounts, settings, the files that it sends and a command's other words are part of an operation. Only its text may differ. */
function signatureOf({ values, command, argument: _argument, ...operation }: Operation): string {
  const fixed = values.filter(({ role }) => role !== 'content' && role !== 'reference');
  const texts = values.flatMap(({ role, text }) => (role === 'content' ? text : []));
  const words = command && fixed.some(isTarget) ? texts.reduce(withoutText, command) : command;
  return canonicalJson({ ...operation, words, values: fixed.map(({ role, text }) => [role, text]) });
}

/** Such as `AWS_PROFILE=prod`, which changes what a command acts on and is not among its words. */
function variablesSetFor({ command, argument }: Operation, { args }: CheckedCall): string[] {
  if (command === undefined) return [];
  return String(args[argument ?? ''] ?? '').match(/\b[A-Z][A-Z\d_]*=\S*/g) ?? [];
}

export function approvalScopeOf(facts: CallFacts, objections: Objection[]): ApprovalScope {
  const operations = facts.operations.flatMap((analyzed) =>
    isIncidental(analyzed) ? [] : analyzed.operation,
  );
  const isExact = operations.length === 0 || operations.some(isUndetermined);
  const signatures = operations.flatMap((operation) => [
    signatureOf(operation),
    ...variablesSetFor(operation, facts.call),
  ]);
  return {
    operations: canonicalJson(isExact ? withoutExplanation(facts.call) : distinct(signatures).sort()),
    rules: distinct(objections.map(({ rule }) => rule)),
  };
}
