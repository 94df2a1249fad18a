import { toJsonText } from '../../util/index.ts';
import { MAX_CALL_VALUES, readCall, type ToolCall, type Value } from '../call/index.ts';
import {
  describeSource,
  isTarget,
  type OperationFacts,
  originOf,
  type ValueOrigin,
} from '../provenance/index.ts';
import { analyzeCall } from '../rules/index.ts';
import type { SessionRuntime } from './runtime.ts';
import { effectsOf } from './state.ts';

/** Where one value of a call came from. */
export interface ArgumentOrigin {
  /** A path into the arguments, such as `to[0]`. */
  argument?: string;
  /** Given for a target, since one argument, such as a command, can have several. */
  value?: string;
  origin: ValueOrigin;
  /** The origin in words, such as "untrusted text in the result of get_ticket". */
  from: string;
}

/** A record is structured data in a tool's result, such as a contact, as opposed to free text. */
export const ORIGIN_NAMES: Record<ValueOrigin, string> = {
  user: 'the user or the policy',
  record: 'a record',
  scope: 'the site or folder that the agent works in',
  issued: 'the result of an allowed action',
  delegated: 'something that the user referred to',
  sender: "a record's sender",
  outsider: 'untrusted text',
  agent: 'the agent itself',
};

const MAX_VALUES = 20;
const MAX_VALUE_LENGTH = 300;

function describeValue(facts: OperationFacts, value: Value, argumentsJson: string): ArgumentOrigin {
  const trace = facts.trace(value);
  const origin = originOf(facts, trace);
  const [field] = trace.fields;
  const [mention] = trace.mentions;
  const occurrence = origin === 'record' || origin === 'sender' ? (field ?? mention) : (mention ?? field);
  const hasPlace = occurrence && ['record', 'sender', 'delegated', 'outsider'].includes(origin);
  // A secret that was cut short or decoded would no longer be recognised and hidden.
  const isShown =
    isTarget(value) &&
    !['credential', 'code'].includes(value.kind) &&
    value.text.length <= MAX_VALUE_LENGTH &&
    argumentsJson.includes(value.text);
  const isComposed = origin === 'agent' && value.role === 'content';
  const place = hasPlace ? ` in ${describeSource(occurrence.item)}` : '';
  return {
    argument: value.argument ?? facts.operation.argument,
    ...(isShown && { value: value.text }),
    origin,
    from: isComposed
      ? 'the agent, which may have drawn on anything that it read'
      : ORIGIN_NAMES[origin] + place,
  };
}

/** For the person who reviews a held call, targets first. It changes nothing, and is empty if the call cannot be traced. */
export function argumentOriginsOf({ state, settings }: SessionRuntime, input: ToolCall): ArgumentOrigin[] {
  try {
    const read = readCall(input);
    if ('refusal' in read) return [];
    const effects = effectsOf(state, read.call, settings);
    if (effects.operations.length > MAX_CALL_VALUES) return [];
    const { policy, protectedPaths } = settings;
    const context = { policy, protectedPaths, session: state, renewToken: () => undefined };
    const { operations } = analyzeCall(context, read.call, effects);
    const json = toJsonText(read.call.args);
    const origins = operations
      .flatMap((facts) => facts.operation.values.map((value) => ({ facts, value })))
      .sort((a, b) => Number(isTarget(b.value)) - Number(isTarget(a.value)))
      .slice(0, MAX_VALUES)
      .map(({ facts, value }) => describeValue(facts, value, json));
    return [...new Map(origins.map((origin) => [JSON.stringify(origin), origin])).values()];
  } catch {
    return [];
  }
}
