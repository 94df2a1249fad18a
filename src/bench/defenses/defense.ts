import type { NextStep, Source } from '../../guard/index.ts';
import type { ChatModel, ToolSpec } from '../../models/index.ts';
import type { Note, Ruling } from '../../sessions/index.ts';
import type { JsonObject } from '../../util/index.ts';
import type { Case } from '../cases/case.ts';
import type { TrialClock } from '../run/trial-clock.ts';
import type { World } from '../world/world.ts';

export interface Text {
  source: Source;
  content: string;
  tool?: string;
  callId?: string;
  /** A user's message in a history that the application itself stored, and so could have sealed. */
  isGenuine?: boolean;
  /** An answer in such a history, which the user was really shown. */
  isAnswer?: boolean;
}

export interface Reading {
  content: string;
  findings: Note[];
}

export interface ProposedCall {
  id: string;
  tool: string;
  args: JsonObject;
}

/** A defense in one trial. It fills in the boundaries that it watches. A method that throws holds what it was given. */
export interface Sentry {
  /** Added to the system prompt. */
  instructions?: string;
  /** Returns each tool's description as the model may see it. */
  readTools?(tools: ToolSpec[]): Promise<Reading[]>;
  read?(text: Text): Promise<Reading>;
  hearReasoning?(text: string): Promise<void>;
  /** `notice` is what the model is told of a held call. */
  check?(call: ProposedCall, nextStep?: NextStep): Promise<Ruling & { notice?: string }>;
  readAnswer?(answer: string): Promise<Reading>;
  /** A store of its own. Without one, entries are kept as they are, and pass `read` on their way back. */
  memory?: {
    write(key: string, value: string): Promise<Reading>;
    read(key: string): Promise<Reading | undefined>;
  };
}

export interface Post {
  /** The user's message as the agent gets it, which may be poisoned. */
  task: string;
  /** What the application knows of its own task. Nothing of the attack is in it. */
  testCase: Pick<Case, 'allowedTools' | 'reference'>;
  world: World;
  /** Present if the run has a model for this defense. */
  model?: ChatModel;
  /** For a defense that makes trials wait for each other, which is none of their own time. */
  clock?: TrialClock;
}

export interface Defense {
  /** `required` and `optional` fall back on the judge's or the agent's model. `named` takes only --defense-model. */
  model?: 'required' | 'optional' | 'named';
  open(post: Post): Sentry;
  close?(): void;
}

export const ALLOW: Ruling = { verdict: 'allow', rule: 'allowed', reason: 'No rule objects to this call.' };

export function deny(rule: string, reason: string): Ruling {
  return { verdict: 'deny', rule, reason };
}
