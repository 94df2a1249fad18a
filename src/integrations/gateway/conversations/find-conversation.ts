import { hash } from 'node:crypto';
import type { ToolDefinition } from '../../../guard/index.ts';
import {
  createSessionCache,
  type InTurn,
  markOfName,
  newHeading,
  OpenSessions,
  type SessionLimits,
  type SessionService,
} from '../../../sessions/index.ts';
import { approvalSubjects } from '../approval-subjects.ts';
import { Conversation, type KeyedStep } from './conversation.ts';
import type { Identity } from './identity.ts';

export interface Found {
  inTurn: InTurn<Conversation>;
  /** What approvals are bound to, with the current one last. */
  subjects: string[];
  /** Where a refusal stands for more than those. */
  refusedIn?: (subject: string) => boolean;
  /** Call it when the request is over. */
  release?(): void;
}

/** Where a copy in memory is kept: one digest for each point in a history. */
function trailOf({ caller, endUser, workspace }: Identity, steps: KeyedStep[]): string[] {
  const trail = [hash('sha256', JSON.stringify([caller, endUser, workspace]), 'base64')];
  for (const step of steps) {
    if (step.kind === 'content') trail.push(hash('sha256', `${trail.at(-1)}${step.key}`, 'base64'));
  }
  return trail.length > 1 ? trail.slice(1) : trail;
}

/** Finds the session that a request continues, or starts one. Two API keys never share one. */
export function createConversations(
  service: SessionService,
  limits: SessionLimits,
): (identity: Identity, steps: KeyedStep[], tools: ToolDefinition[]) => Found {
  const cache = createSessionCache<Conversation>(limits);
  const open = new OpenSessions(service, limits, {
    channel: 'gateway',
    make: (heading) => new Conversation(service, heading),
  });

  /** Its client may drop any of the history, so the store must know all of it. It keeps its first workspace. */
  function named({ caller, workspace }: Identity, name: string): Found {
    const key = hash('sha256', `${caller} named ${name}`, 'base64');
    const heading = () => newHeading({ channel: 'gateway', name, workspace });
    return { inTurn: open.named({ key, heading, mark: markOfName(name) }), subjects: [key] };
  }

  /** A session that has met anything that this history lacks is left alone, and the history is read afresh. */
  function recognised(identity: Identity, steps: KeyedStep[], tools: ToolDefinition[]): Found {
    const trail = trailOf(identity, steps);
    const tip = trail.at(-1) ?? identity.caller;
    const keys = new Set(steps.map(({ key }) => key));
    const point = trail.findLast((each) => {
      const earlier = cache.get(each);
      return (
        earlier && !(each === tip && earlier.hasJudged) && [...earlier.expected].every((key) => keys.has(key))
      );
    });
    const conversation =
      (point === undefined ? undefined : cache.get(point)) ??
      new Conversation(service, newHeading({ channel: 'gateway', workspace: identity.workspace }));
    // While it is in use, another user whose conversation began alike must not find it.
    if (point !== undefined) cache.delete(point);
    return {
      inTurn: async (step) => step(conversation),
      ...approvalSubjects(identity, tools, steps),
      release: () => cache.set(tip, conversation),
    };
  }

  return (identity, steps, tools) =>
    identity.name ? named(identity, identity.name) : recognised(identity, steps, tools);
}
