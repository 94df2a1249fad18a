import { mergeSpans, type Span } from '../../core/span.ts';
import type { CheckedCall } from '../call.ts';
import { type Grant, issueToken, type Token } from '../constrain/token.ts';
import { fullHealth, type Health, observe } from '../correct/health.ts';
import { findUntrustedParts } from '../inform/untrusted-parts.ts';
import { layOut } from '../layout/layout.ts';
import { toolPolicyFor } from '../policy/match.ts';
import { createItem, type Lineage, type Reading, readingOf } from '../provenance/item.ts';
import { addCall, addTrusted, addUntrusted, emptyLedger, type Ledger } from '../provenance/ledger.ts';
import type { Settings } from '../settings.ts';
import { fingerprintOf } from '../tools/fingerprint.ts';
import type { Origin, ToolDefinition } from '../types.ts';
import type { EventOf, SessionEvent } from './events.ts';

/** All that a session knows. It is a fold over `events`, and nothing else changes it. */
export interface State {
  id: string;
  events: SessionEvent[];
  ledger: Ledger;
  health: Health;
  characters: number;
  /** Why some content since the user's last message could not be inspected. */
  unread: string | undefined;
  tools: Map<string, { definition: ToolDefinition; signature: string; isChanged: boolean }>;
  tokens: Map<string, { token: Token; spent: number }>;
  /** By call id, and by tool name for results that come without an id. */
  lineages: { byId: Map<string, Lineage>; byTool: Map<string, Lineage> };
  callCount: number;
  allowedCalls: Map<string, number>;
  reasoning: string[];
  checkpoints: { position: number; callCount: number; handles: [string, string][] }[];
  /** Allowed calls with side effects that have not been rolled back. */
  effects: { position: number; call: CheckedCall }[];
  memoryWrites: (EventOf<'memory-write'> & { position: number })[];
}

export function emptyState(id: string): State {
  return {
    id,
    events: [],
    ledger: emptyLedger(),
    health: fullHealth(),
    characters: 0,
    unread: undefined,
    tools: new Map(),
    tokens: new Map(),
    lineages: { byId: new Map(), byTool: new Map() },
    callCount: 0,
    allowedCalls: new Map(),
    reasoning: [],
    checkpoints: [],
    effects: [],
    memoryWrites: [],
  };
}

export function lineageFor(
  { lineages }: State,
  { tool, callId }: Pick<Origin, 'tool' | 'callId'>,
): Lineage | undefined {
  return callId === undefined ? lineages.byTool.get(tool ?? '') : lineages.byId.get(callId);
}

export function grantFor({ id, tools }: State, tool: string, { policy }: Settings): Grant {
  return { sessionId: id, tool, definition: tools.get(tool)?.signature, limits: toolPolicyFor(policy, tool) };
}

/** Splits a text into what lies outside `spans` and what lies inside, both at their original offsets. */
function separate(text: string, spans: Span[]): { outside: string; inside: string } {
  let outside = '';
  let inside = '';
  for (const { start, end } of spans) {
    const between = text.slice(outside.length, start);
    outside += between + ' '.repeat(end - start);
    inside += '\n'.repeat(between.length) + text.slice(start, end);
  }
  return { outside: outside + text.slice(outside.length), inside };
}

function addContent(state: State, event: EventOf<'content'>, reading: Reading | undefined): void {
  const { ledger } = state;
  const { origin, text, findings } = event;
  const about = {
    position: state.events.length,
    origin,
    lineage: origin.source === 'tool' ? lineageFor(state, origin) : undefined,
  };
  const read = (part: string): Reading => (reading && part === text ? reading : readingOf(layOut(part)));
  state.characters += text.length;
  if (origin.source === 'user') state.unread = undefined;

  if (!event.trusted) {
    addUntrusted(ledger, createItem(read(text), about, findings));
    return;
  }
  // An injection inside a trusted message, like a part marked untrusted, does not share its authority.
  const injections = findings.filter(({ severity }) => severity === 'high').map(({ span }) => span);
  const { outside, inside } = separate(text, mergeSpans([...findUntrustedParts(text), ...injections]));
  addTrusted(ledger, createItem(read(outside), about, []));
  if (inside !== '') addUntrusted(ledger, createItem(read(inside), about, findings));
}

function addTool({ tools }: State, { definition, accepted }: EventOf<'tool'>, settings: Settings): void {
  const { name } = definition;
  const { signature } = fingerprintOf(settings, definition);
  const pinned = tools.get(name);
  if (pinned && !accepted) pinned.isChanged = pinned.signature !== signature;
  else tools.set(name, { definition, signature, isChanged: false });
}

function addCheckedCall(state: State, { call, outcome, hasEffects, lineage }: EventOf<'call'>): void {
  const position = state.events.length;
  state.callCount++;
  if (call.id !== undefined) state.lineages.byId.set(call.id, lineage);
  state.lineages.byTool.set(call.tool, lineage);
  addCall(state.ledger, lineage, { position, tool: call.tool, hasEffects });
  if (outcome !== 'allowed') return;
  state.allowedCalls.set(call.tool, (state.allowedCalls.get(call.tool) ?? 0) + 1);
  const held = state.tokens.get(call.tool);
  if (held) held.spent++;
  if (hasEffects) state.effects.push({ position, call });
}

const REASONING_STEPS = 5;

/** `reading` saves laying out a text that Inform has just laid out. */
export function apply(state: State, event: SessionEvent, settings: Settings, reading?: Reading): void {
  const position = state.events.length;
  const note = (observation: Parameters<typeof observe>[1]): void => {
    state.health = observe(state.health, observation, settings.policy);
  };
  switch (event.type) {
    case 'content':
      addContent(state, event, reading);
      if (event.findings.some(({ severity }) => severity !== 'low')) note('finding');
      break;
    case 'task-unseen':
      state.ledger.isTaskUnseen = true;
      break;
    case 'unread':
      state.unread = event.reason;
      note('finding');
      break;
    case 'tool':
      addTool(state, event, settings);
      break;
    case 'reasoning':
      state.reasoning = [...state.reasoning, event.text].slice(-REASONING_STEPS);
      break;
    case 'token':
      state.tokens.set(event.tool, {
        token: issueToken(settings.signer, grantFor(state, event.tool, settings), event),
        spent: 0,
      });
      break;
    case 'checkpoint':
      state.checkpoints.push({ position, callCount: state.callCount, handles: event.handles });
      break;
    case 'rollback':
      state.effects = state.effects.filter((effect) => effect.position < event.since);
      state.memoryWrites = state.memoryWrites.filter((write) => write.position < event.since);
      state.checkpoints = state.checkpoints.filter((checkpoint) => checkpoint.position < event.since);
      break;
    case 'call':
      addCheckedCall(state, event);
      note(event.outcome);
      break;
    case 'refused-call':
      note('held');
      break;
    case 'memory-write':
      state.memoryWrites.push({ ...event, position });
      break;
    case 'anomaly':
      note('anomaly');
      break;
  }
  state.events.push(event);
}
