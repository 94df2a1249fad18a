import { mergeSpans, type Span } from '../../util/index.ts';
import {
  type CallEffects,
  type CheckedCall,
  hasSideEffect,
  inferTool,
  parameterNames,
  readOperations,
  type ToolDefinition,
} from '../call/index.ts';
import { findUntrustedParts, type Origin, type ParsedContent } from '../content/index.ts';
import { matchesAny, toolPolicyFor } from '../policy/index.ts';
import { createItem, type PastCall, pastCall, SessionHistory } from '../provenance/index.ts';
import type { SessionFacts } from '../rules/index.ts';
import type { EventOfType, SessionEvent } from './events.ts';
import { observe, type SessionHealth } from './health.ts';
import type { GuardSettings } from './settings.ts';
import { type Grant, issueToken, type Token } from './token.ts';

/**
 * The most untrusted text that a session keeps, over four times any model's context. Past it, the oldest half is
 * dropped.
 */
const MAX_SESSION_CHARACTERS = 128_000_000;

/** Everything that a session knows. It is computed from `events`, and only `applyEvent` changes it. */
export interface GuardState extends SessionFacts {
  id: string;
  events: SessionEvent[];
  health: SessionHealth;
  /** The total length of the untrusted text that is kept. */
  characters: number;
  tokens: Map<string, { token: Token; spent: number }>;
  /** By call id, and by tool name for results that come without an id. */
  calls: { byId: Map<string, PastCall>; byTool: Map<string, PastCall> };
  reasoning: string[];
  checkpoints: { position: number; callCount: number; handles: [string, string][] }[];
  memoryWrites: (EventOfType<'memory-write'> & { position: number })[];
}

export function emptyState(id: string, { realPath }: GuardSettings): GuardState {
  return {
    id,
    events: [],
    history: new SessionHistory(realPath),
    health: { degradation: 0, minimumTier: 1, streak: 0, window: [] },
    characters: 0,
    tools: new Map(),
    tokens: new Map(),
    calls: { byId: new Map(), byTool: new Map() },
    callCount: 0,
    allowedCalls: new Map(),
    reasoning: [],
    checkpoints: [],
    effects: [],
    memoryWrites: [],
  };
}

export function callFor(
  { calls }: GuardState,
  { tool, callId }: Pick<Origin, 'tool' | 'callId'>,
): PastCall | undefined {
  return callId === undefined ? calls.byTool.get(tool ?? '') : calls.byId.get(callId);
}

export function effectsOf(state: GuardState, call: CheckedCall, { policy }: GuardSettings): CallEffects {
  const definitionOf = (tool: string): ToolDefinition | undefined => state.tools.get(tool)?.definition;
  return readOperations(call, { policy, workspace: state.history.workspace, definitionOf });
}

/** A tool's tier, and an HMAC over that and its definition. */
export function fingerprintOf({ policy, signer, memos }: GuardSettings, definition: ToolDefinition) {
  const text = JSON.stringify(definition);
  const known = memos.fingerprints.get(text);
  if (known) return known;
  const { tier } = inferTool(definition, parameterNames(definition), toolPolicyFor(policy, definition.name));
  const fingerprint = { tier, signature: signer.sign('tool', { ...definition, tier }) };
  memos.fingerprints.set(text, fingerprint);
  return fingerprint;
}

export function grantFor({ id, tools }: GuardState, tool: string, { policy }: GuardSettings): Grant {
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

/** Results that the caller already has, so that applying an event does not compute them again. */
export interface Precomputed {
  reading?: ParsedContent;
  effects?: CallEffects;
}

function addContent(
  state: GuardState,
  event: EventOfType<'content'>,
  { policy }: GuardSettings,
  { reading }: Precomputed,
): void {
  const { history } = state;
  const { origin, text, findings } = event;
  const call = origin.source === 'tool' ? callFor(state, origin) : undefined;
  const metadata = { position: state.events.length, origin, call };
  const content = reading ?? text;
  const whole = createItem(content, metadata, findings);
  const tools = [origin.tool ?? [], call?.operations.map(({ name }) => name) ?? []].flat();
  const isConfidential = tools.some((tool) => matchesAny(policy.confidentialSources, tool));
  if (origin.source === 'user') state.withheld = undefined;
  else if (origin.source !== 'tool-description') history.restricted.addItem(whole, isConfidential);

  // The policy may have stopped trusting the tool since its result was read.
  const hasLostTrust = origin.source === 'tool' && !matchesAny(policy.trustedSources, origin.tool ?? '');
  if (!event.trusted || hasLostTrust) {
    state.characters += text.length;
    history.addUntrusted(whole);
    return;
  }
  // An injection in a trusted message is untrusted, as is any part that the client inserted.
  const injections = findings.filter(({ severity }) => severity === 'high').map(({ span }) => span);
  const { outside, inside } = separate(text, mergeSpans([...findUntrustedParts(text), ...injections]));
  // Codex states its folder in a message of its own.
  if (origin.source === 'user' && text.startsWith('<environment_context>'))
    history.workspace.noteFolders(text, true);
  history.addTrusted(createItem(outside === text ? content : outside, metadata));
  if (inside !== '') history.addUntrusted(createItem(inside, metadata, findings));
}

/** Drops the text of the oldest untrusted content, which has long left the model's context, so that a session can go on. */
function forgetOldest(state: GuardState): void {
  const { events } = state;
  let position = 0;
  for (; position < events.length && state.characters > MAX_SESSION_CHARACTERS / 2; position++) {
    const event = events[position];
    if (event?.type !== 'content' || event.trusted) continue;
    state.characters -= event.text.length;
    if (event.findings.length === 0) events[position] = { ...event, text: '' };
  }
  state.history.forgetBefore(position);
}

function addTool(
  { tools }: GuardState,
  { definition, accepted }: EventOfType<'tool'>,
  settings: GuardSettings,
): void {
  const { name } = definition;
  const { signature } = fingerprintOf(settings, definition);
  const pinned = tools.get(name);
  if (pinned && !accepted) pinned.isChanged = pinned.signature !== signature;
  else tools.set(name, { definition, signature, isChanged: false });
}

function addCall(
  state: GuardState,
  { call, outcome }: EventOfType<'call'>,
  { operations, calls }: CallEffects,
): void {
  const position = state.events.length;
  const isHeld = outcome !== 'allowed';
  const keepsFolder = calls.some(({ tool }) => tool.profile?.keepsFolder);
  const past = pastCall(position, call.tool, operations, isHeld);
  state.history.addCall(past, keepsFolder);
  state.callCount++;
  if (call.id !== undefined) state.calls.byId.set(call.id, past);
  state.calls.byTool.set(call.tool, past);
  if (isHeld) return;
  for (const tool of calls.map((described) => described.call.tool))
    state.allowedCalls.set(tool, (state.allowedCalls.get(tool) ?? 0) + 1);
  if (!operations.some(hasSideEffect)) return;
  state.effects.push({ position, call });
  const token = state.tokens.get(call.tool);
  if (token) token.spent++;
}

/** Adds an empty item in place of content that was not read, so that every rule sees the session as tainted. */
function taint({ history, events }: GuardState): void {
  history.addUntrusted(createItem('', { position: events.length, origin: { source: 'retrieved' } }));
}

const MAX_REASONING_STEPS = 5;

export function applyEvent(
  state: GuardState,
  event: SessionEvent,
  settings: GuardSettings,
  precomputed: Precomputed = {},
): void {
  const position = state.events.length;
  const note = (observation: Parameters<typeof observe>[1]): void => {
    state.health = observe(state.health, observation, settings.policy);
  };
  switch (event.type) {
    case 'content':
      addContent(state, event, settings, precomputed);
      if (state.characters > MAX_SESSION_CHARACTERS) forgetOldest(state);
      if (event.findings.some(({ severity }) => severity !== 'low')) note('finding');
      break;
    case 'task-unseen':
      state.history.isTaskUnseen = true;
      break;
    case 'workspace':
      state.history.workspace.setRoot(event.folder);
      break;
    case 'cwd':
      state.history.workspace.setCurrentFolder(event.folder);
      break;
    case 'answer':
      state.history.intent.answer = event.text;
      break;
    case 'unread':
      state.withheld = { reason: event.reason, callCount: state.callCount };
      taint(state);
      note('finding');
      break;
    case 'unseen':
      state.unseen ??= event.reason;
      taint(state);
      break;
    case 'tool':
      addTool(state, event, settings);
      break;
    case 'reasoning':
      state.reasoning = [...state.reasoning, event.text].slice(-MAX_REASONING_STEPS);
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
      addCall(state, event, precomputed.effects ?? effectsOf(state, event.call, settings));
      note(event.isPassing ? 'waiting' : event.outcome);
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
