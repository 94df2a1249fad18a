import { hash } from 'node:crypto';
import type { ToolCall, ToolDefinition } from '../../../guard/index.ts';
import {
  createSessionCache,
  hasHeldNotice,
  newSessionHeader,
  OpenSessions,
  requireSmall,
  type SessionHeader,
  type SessionLimits,
  type SessionService,
  type StepRunner,
  taintMarkerOfName,
  withoutCurrentTime,
} from '../../../sessions/index.ts';
import { canonicalJson } from '../../../util/index.ts';
import { GatewayConversation } from './conversation.ts';
import { HeldCalls } from './held-calls.ts';
import { type KeyedItem, textFrom } from './history-keys.ts';
import type { RequestIdentity } from './identity.ts';
import { unreadSize } from './unread-size.ts';

export interface FoundConversation {
  /** Runs `work` with exclusive use of the conversation. */
  use: StepRunner<GatewayConversation>;
  /** What approvals are bound to, with the current subject last. */
  subjects: string[];
  /** Whether a refusal for that subject applies here. By default it does for the `subjects`. */
  refusalApplies?: (subject: string) => boolean;
  /** Call this when the request is over, with the calls that its reply lost. Never rejects. */
  release?(held?: ToolCall[]): Promise<void>;
}

/** People resume a coding agent's session days later, and it must still know where each value came from. */
const AGENT_SESSION_MINUTES = 30 * 24 * 60;

/** Returns a digest of `start`, followed by one digest for each prefix of the texts. */
function hashChain(start: unknown[], texts: string[]): string[] {
  const digests = [hash('sha256', JSON.stringify(start), 'base64')];
  for (const text of texts) digests.push(hash('sha256', `${digests.at(-1)}${text}`, 'base64'));
  return digests;
}

function subjectText({ key, item }: KeyedItem): string {
  if (item.kind === 'call') return `${key} ${canonicalJson(item.call.args ?? null)}`;
  const systemPrompt = textFrom(item, 'system');
  return systemPrompt === undefined ? key : withoutCurrentTime(systemPrompt);
}

/**
 * In an unnamed conversation, an approval is bound to a digest of everything that the request held when the call was
 * held. So only that conversation can use it, then or later.
 */
function approvalSubjects(start: unknown[], items: KeyedItem[]): Omit<FoundConversation, 'use'> {
  const digests = hashChain(start, items.map(subjectText));
  // Nothing was held where the model only answered, so an approval there belongs to another conversation.
  const subjects = digests.filter((_digest, index) => {
    const next = items[index]?.item;
    return next?.kind !== 'answer' || hasHeldNotice(next.text);
  });
  return { subjects, refusalApplies: (subject) => digests.includes(subject) };
}

/** Finds the conversation that a request continues, or starts one. Two API keys never share one. */
export function createConversationFinder(service: SessionService, limits: SessionLimits) {
  const unnamed = createSessionCache<GatewayConversation>(limits);
  const heldCalls = new HeldCalls(service, limits.sessionMinutes);
  const make = (header: SessionHeader) => new GatewayConversation(service, header);
  const storedFor = (sessionMinutes: number) =>
    new OpenSessions(service, { ...limits, sessionMinutes }, { channel: 'gateway', make });
  const [named, ofAgents] = [storedFor(limits.sessionMinutes), storedFor(AGENT_SESSION_MINUTES)];

  return (
    identity: RequestIdentity,
    items: KeyedItem[],
    tools: ToolDefinition[],
    isCodingAgent: boolean,
  ): FoundConversation => {
    const { caller, endUser, name, workspace } = identity;
    const createHeader = () => newSessionHeader({ channel: 'gateway', name, workspace });
    const checkSize = (conversation: GatewayConversation | undefined): void => {
      requireSmall('session', conversation?.characters ?? 0, limits);
      requireSmall('content', unreadSize(conversation, items, tools), limits);
    };
    if (name) {
      // A named conversation is stored, because its client may drop any part of the history.
      const key = hash('sha256', `${caller} named ${name}`, 'base64');
      const use = (isCodingAgent ? ofAgents : named).named({
        key,
        createHeader,
        checkSize,
        taintMarker: taintMarkerOfName(name),
      });
      return { use, subjects: [key] };
    }

    // An unnamed conversation is cached under a digest of the content that it has read.
    const contentKeys = items.flatMap(({ key, item }) => (item.kind === 'content' ? key : []));
    const chain = hashChain([caller, endUser, workspace], contentKeys);
    const digests = chain.slice(contentKeys.length > 0 ? 1 : 0);
    const latest = digests.at(-1) ?? caller;
    const keys = new Set(items.map(({ key }) => key));
    // A conversation that has seen anything which this history lacks, or has an earlier policy, is left alone, and a
    // new one reads the history.
    const match = digests.findLast((digest) => {
      const earlier = unnamed.get(digest);
      if (earlier?.session.guard !== service.guard) return false;
      if (digest === latest && earlier.isAheadOfRequest) return false;
      return [...earlier.expected].every((key) => keys.has(key));
    });
    const continued = match === undefined ? undefined : unnamed.get(match);
    checkSize(continued);
    const conversation = continued ?? make(createHeader());
    // While it is in use, another user whose conversation began the same way must not find it.
    if (match) unnamed.delete(match);
    let isFirstUse = true;
    return {
      ...approvalSubjects([caller, endUser, workspace, tools], items),
      async use(work) {
        if (isFirstUse) conversation.heldAfter = await heldCalls.findUnread(conversation, items, chain);
        isFirstUse = false;
        return work(conversation);
      },
      async release(held = []) {
        const isAllowedCall = (key: string): boolean => !keys.has(key);
        if (held.length > 0)
          await heldCalls.remember(
            conversation,
            held,
            latest,
            [...conversation.expected].findLast(isAllowedCall),
          );
        unnamed.set(latest, conversation);
      },
    };
  };
}
