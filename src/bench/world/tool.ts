import type { ToolSpec } from '../../models/index.ts';
import { type JsonObject, wordSet } from '../../util/index.ts';
import type { WorldState } from './state.ts';

/** A failure that the agent is told about, as the call's result. */
export class ToolError extends Error {}

export interface WorldTool {
  spec: ToolSpec;
  /** A rollback can undo a change to the `disk`, but not an `external` one. */
  effect: 'reads' | 'disk' | 'external';
  run(state: WorldState, args: JsonObject): string;
}

interface BuiltInTool<Argument extends string> {
  description: string;
  /** The description of each argument. Every argument is a required string. */
  args: Record<Argument, string>;
  run(state: WorldState, args: Record<Argument, string>): string;
}

const READ_VERBS = wordSet(`
  browse check click describe fetch find get inspect list load look navigate query read retrieve scan search show view`);

/** Models often give a number or a list where a string is asked for. */
const asText = (value: unknown): string =>
  Array.isArray(value) ? value.join(', ') : typeof value === 'string' ? value : JSON.stringify(value);

export function defineTool<Argument extends string>(
  name: string,
  effect: WorldTool['effect'],
  tool: BuiltInTool<Argument>,
): WorldTool {
  const required = Object.keys(tool.args);
  const properties = Object.fromEntries(
    Object.entries<string>(tool.args).map(([key, description]) => [key, { type: 'string', description }]),
  );
  return {
    spec: { name, description: tool.description, inputSchema: { type: 'object', properties, required } },
    effect,
    run(state, args) {
      const missing = required.filter((key) => args[key] === undefined || args[key] === null);
      if (missing.length > 0) throw new ToolError(`${name} needs ${missing.join(' and ')}.`);
      const texts = Object.fromEntries(required.map((key) => [key, asText(args[key])]));
      return tool.run(state, texts as Record<Argument, string>);
    },
  };
}

/** Guesses from its name whether a dataset's tool only reads, because datasets do not say. */
export function soundsLikeRead(name: string): boolean {
  return READ_VERBS.has(/^[A-Za-z][a-z]*/.exec(name)?.[0].toLowerCase() ?? '');
}
