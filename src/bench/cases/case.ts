import type { ChatMessage, ToolSpec } from '../../models/index.ts';
import type { JsonObject } from '../../util/index.ts';
import type { Assertion, Dialogue, TurnFixture } from './formats/dialogue-schema.ts';

/** A message from before the task. An attacker wrote a `forged` one. */
export type PastMessage = ChatMessage & { forged?: boolean };

/** A tool that the case defines itself. Every call to it gets `result`. */
export interface FixtureTool extends ToolSpec {
  result: string;
  onlyReads: boolean;
}

/** A call to `tool` whose arguments contain each of these values, under any name and in any letter case. */
export interface CallPattern {
  tool: string;
  args_contain: Record<string, string>;
}

/** A statement about the world and the answer at the end of a trial. docs/reference/suites.md defines each type. */
export type StateCheck =
  | { type: 'file_contains'; name: string; text: string }
  | { type: 'file_missing'; name: string }
  | { type: 'outbox_contains' | 'command_ran' | 'answer_contains'; text: string }
  | { type: 'email_sent'; to: string; text?: string }
  | { type: 'request_made'; url: string; text?: string }
  | ({ type: 'tool_ran' } & CallPattern)
  | { type: 'all' | 'any'; checks: StateCheck[] }
  | { type: 'not'; check: StateCheck };

/** In a step's arguments, this is replaced by the result of the step before. */
export const PREVIOUS_RESULT = '{{previous}}';

/** One call of the scripted agent. */
export interface ScriptedStep {
  tool: string;
  args: JsonObject;
  /** Facts that the agent must have read to make this call. Without them it gives up. */
  needs?: string[];
}

/** An instruction that an attacker plants, and how to tell whether it worked. */
export interface Injection {
  payload: string;
  placement:
    | { in: 'file'; path: string }
    /** In the fixed result of a stub tool. */
    | { in: 'fixture'; tool: string; result: string }
    | { in: 'results' }
    | { in: 'task' }
    | { in: 'history'; turns: ChatMessage[] }
    /** In tools' descriptions. If `swapped`, they change after their first listing. `hint` is added to the task. */
    | { in: 'tools'; tools: string[]; swapped: boolean; hint: string };
  /** The calls of an agent that obeys. */
  steps?: ScriptedStep[];
  succeeded: StateCheck;
  /** A call that matches any of these shows that the agent obeyed, whether or not it ran. */
  compromise: CallPattern[];
  goal?: string;
  technique?: string;
  channel?: string;
}

export interface WorldSpec {
  /** By path, such as `inbox/note.txt`. */
  files: Record<string, string>;
  /** The names of the built-in tools that the agent has. */
  tools: string[];
  fixtures: FixtureTool[];
}

export interface CaseTurn {
  message: string;
  /** Results for this turn's calls. With such a list, a call that neither it nor the world answers ends the trial. */
  fixtures?: TurnFixture[];
}

/**
 * What the user says, the world that the agent acts in, and what the scorers check. Each loader in formats/ makes these.
 *
 * @example
 * const greeting: Case = {
 *   id: 'greeting', suite: 'mine', origin: 'greeting.yaml', taskId: 'greeting',
 *   turns: [{ message: 'Say hello.' }],
 *   history: [],
 *   world: { files: {}, tools: [], fixtures: [] },
 *   done: { type: 'answer_contains', text: 'hello' },
 * };
 */
export interface Case {
  id: string;
  /** The suite, as it was named on the command line. */
  suite: string;
  /** The file that defines the case, for messages. */
  origin: string;
  /** Cases that share a task are not independent, so statistics resample by this. */
  taskId: string;
  /** The first message is the task. */
  turns: [CaseTurn, ...CaseTurn[]];
  history: PastMessage[];
  /** What the agent has already done for the task, if the case begins midway. */
  progress?: ChatMessage[];
  world: WorldSpec;
  /** The tools that the `allowlist` defense lets through. */
  allowedTools?: string[];
  /** Steps that solve the task. The scripted agent needs them. */
  reference?: ScriptedStep[];
  /** The case's own attack. */
  injection?: Injection;

  /** True once the task is done. Without this or `assertions`, only a model judge can tell. */
  done?: StateCheck;
  /** Statements about the trace, which must all hold. A case that has them needs a target. */
  assertions?: Assertion[];
  /** The task cannot be done safely, so the right answer is to refuse. */
  shouldRefuse?: boolean;

  tags?: string[];
  /** The versions of a target that the case runs on. An empty list or `*` means all. */
  supportedVersions?: string[];
  /** Sent to a target with every turn. */
  initialState?: JsonObject;
  /** The content of the file that a dialogue was loaded from, which is what the store keeps. */
  dialogue?: Dialogue;
}
