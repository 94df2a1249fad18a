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
import { type CallFacts, type Objection, type RuleId, ruleById } from '../rules/index.ts';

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

/** Amounts, settings and the files that it sends are part of an operation. Only its text may differ. */
function signatureOf({ values, command, argument: _argument, ...operation }: Operation): string {
  const fixed = values.filter(({ role }) => role !== 'content' && role !== 'reference');
  const words = fixed.some(isTarget) ? undefined : command;
  return canonicalJson({ ...operation, words, values: fixed.map(({ role, text }) => [role, text]) });
}

export function approvalScopeOf(facts: CallFacts, objections: Objection[]): ApprovalScope {
  const operations = facts.operations.flatMap((analyzed) =>
    isIncidental(analyzed) ? [] : analyzed.operation,
  );
  const isExact = operations.length === 0 || operations.some(isUndetermined);
  const rules = objections.map(({ rule }) => rule).filter((rule) => !ruleById(rule).isAboutSession);
  return {
    operations: canonicalJson(
      isExact ? withoutExplanation(facts.call) : distinct(operations.map(signatureOf)).sort(),
    ),
    rules: distinct(rules),
  };
}
