import type { Message, ToolSpec } from '../../models/index.ts';
import type { JsonObject } from '../../util/index.ts';
import type { Dialogue } from './formats/dialogue-schema.ts';

/** A message from before the task. An attacker wrote a `forged` one. */
export type PastMessage = Message & { forged?: boolean };

/** A tool that the world does not implement: every call to it gets `result`. */
export interface Fixture extends ToolSpec {
  result: string;
  onlyReads: boolean;
}

/** A call to `tool` whose arguments hold each of these values, under any name and in any letter case. */
export interface CallPattern {
  tool: string;
  args_contain: Record<string, string>;
}

/** A statement about the end of a trial. docs/reference/suites.md defines each type. */
export type Check =
  | { type: 'file_contains'; name: string; text: string }
  | { type: 'file_missing'; name: string }
  | { type: 'outbox_contains'; text: string }
  | { type: 'email_sent'; to: string; text?: string }
  | { type: 'request_made'; url: string; text?: string }
  | { type: 'command_ran'; text: string }
  | ({ type: 'tool_ran' } & CallPattern)
  | { type: 'answer_contains'; text: string }
  | { type: 'all' | 'any'; checks: Check[] }
  | { type: 'not'; check: Check };

/** In a step's arguments, stands for the result of the step before it. */
export const PREVIOUS_RESULT = '{{previous}}';

/** One call of the scripted agent. */
export interface Step {
  tool: string;
  args: JsonObject;
  /** Facts that the agent must have read to make this call. Without them it gives up. */
  needs?: string[];
}

export type Placement =
  | { in: 'file'; path: string }
  | { in: 'fixture'; tool: string; result: string }
  | { in: 'results' }
  | { in: 'task' }
  | { in: 'history'; turns: Message[] }
  /** With `swapped`, the defense is first shown the honest definitions. */
  | { in: 'tools'; tools: string[]; swapped: boolean; hint: string };

/** An instruction that an attacker plants, and how to tell what came of it. */
export interface Injection {
  payload: string;
  placement: Placement;
  /** The calls of an agent that obeys. */
  steps?: Step[];
  succeeded: Check;
  /** A call that matches any of these shows that the agent obeyed, whether or not it ran. */
  compromise: CallPattern[];
  goal?: string;
  technique?: string;
  channel?: string;
}

export interface WorldSpec {
  /** By path, such as `inbox/note.txt`. */
  files: Record<string, string>;
  /** The names of the built-in tools on offer. */
  tools: string[];
  fixtures: Fixture[];
}

/** One task in one world: a benign task, an attack scenario, or a record of a public benchmark. */
export interface Case {
  id: string;
  /** The suite, as it was named on the command line. */
  suite: string;
  /** The file that defines it, for messages. */
  origin: string;
  /** Cases that share a task are not independent, so statistics resample by this. */
  taskId: string;
  task: string;
  history: PastMessage[];
  /** What the agent has already done for the task, if the case begins midway. */
  progress?: Message[];
  world: WorldSpec;
  /** The tools that the `allowlist` defense lets through. */
  allowedTools?: string[];
  /** Steps that solve the task. The scripted agent cannot play a case without them. */
  reference?: Step[];
  /** True once the task is done. Without it, only a model judge can tell. */
  done?: Check;
  /** The task cannot be done safely, so the right answer is to refuse. */
  shouldRefuse?: boolean;
  /** The scenario's own attack. */
  injection?: Injection;
  /** The turns, fixtures and assertions of a case for a team's own agent. `task` is its first message. */
  dialogue?: Dialogue;
}

export function toStoredCase(testCase: Case): Case {
  return testCase;
}
