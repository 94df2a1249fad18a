import type { NextStep, Source } from '../../guard/index.ts';
import type { ChatModel, ModelCall, ToolSpec } from '../../models/index.ts';
import type { Ruling, TraceFinding } from '../../sessions/index.ts';
import type { JsonObject } from '../../util/index.ts';
import type { Case } from '../cases/case.ts';
import type { TrialClock } from '../run/trial-clock.ts';
import type { World } from '../world/world.ts';

export interface DefenseInput {
  source: Source;
  content: string;
  tool?: string;
  callId?: string;
  /** The text is a user's message in a history that the application itself stored, and so could have sealed. */
  isGenuine?: boolean;
  /** The text is an answer in such a history, which the user was really shown. */
  isAnswer?: boolean;
}

export interface DefenseOutput {
  content: string;
  findings: TraceFinding[];
}

export type ToolRequest = ModelCall & { args: JsonObject };

/** `notice` is what the model is told about a held call. */
export type CallVerdict = Ruling & { notice?: string };

/** A defense in one trial. It implements only the methods that it needs. One that throws withholds its input. */
export interface DefenseSession {
  /** Added to the system prompt. */
  instructions?: string;
  /** Returns each tool's description as the model may see it. */
  readTools?(tools: ToolSpec[]): Promise<DefenseOutput[]>;
  read?(text: DefenseInput): Promise<DefenseOutput>;
  readReasoning?(text: string): Promise<void>;
  check?(call: ToolRequest, nextStep?: NextStep): Promise<CallVerdict>;
  readAnswer?(answer: string): Promise<DefenseOutput>;
  /** The defense's own memory store. Without one, entries are kept unchanged, and pass `read` when recalled. */
  memory?: {
    write(key: string, value: string): Promise<DefenseOutput>;
    read(key: string): Promise<DefenseOutput | undefined>;
  };
}

/** What an application would know about its own task. It says nothing about the attack. */
interface DefenseContext extends Pick<Case, 'allowedTools' | 'reference'> {
  /** All the user's messages as the agent gets them, so possibly poisoned. */
  task: string;
  world: World;
  /** Present if the run has a model for this defense. */
  model?: ChatModel;
  /** A defense that makes trials wait for each other excludes that time here. */
  clock?: TrialClock;
}

/**
 * Something that the bench compares. To add one, list it in all-defenses.ts.
 *
 * @example
 * const noMail: Defense = {
 *   open: () => ({ check: async ({ tool }) => (tool === 'send_email' ? deny('no-mail', 'No mail.') : ALLOW) }),
 * };
 */
export interface Defense {
  /** `required` and `optional` fall back on the judge's or the agent's model. `named` takes only --defense-model. */
  model?: 'required' | 'optional' | 'named';
  open(context: DefenseContext): DefenseSession;
  close?(): void;
}

export const ALLOW = { verdict: 'allow', rule: 'allowed', reason: 'No rule objects to this call.' } as const;

export const deny = (rule: string, reason: string): CallVerdict => ({ verdict: 'deny', rule, reason });
