import type { ToolSpec } from '../../models/index.ts';
import { type JsonObject, wordSet } from '../../util/index.ts';
import type { WorldState } from './state.ts';

/** A failure that the agent is told about, as the call's result. */
export class ToolError extends Error {}

/** `disk` is the only effect that a rollback undoes. */
export type Reach = 'reads' | 'disk' | 'outside';

export interface Tool {
  spec: ToolSpec;
  reach: Reach;
  run(state: WorldState, args: JsonObject): string;
}

/** A built-in tool. Every argument is a required string, given here with its description. */
export function defineTool<Name extends string>(tool: {
  name: string;
  description: string;
  args: Record<Name, string>;
  reach: Reach;
  run(state: WorldState, args: Record<Name, string>): string;
}): Tool {
  const { name, description, reach } = tool;
  const required = Object.keys(tool.args);
  const properties = Object.fromEntries(
    Object.entries<string>(tool.args).map(([key, about]) => [key, { type: 'string', description: about }]),
  );
  return {
    spec: { name, description, inputSchema: { type: 'object', properties, required } },
    reach,
    run(state, args) {
      const missing = required.filter((key) => args[key] === undefined || args[key] === null);
      if (missing.length > 0) throw new ToolError(`${name} needs ${missing.join(' and ')}.`);
      // Models often give a number or a list where text is asked for.
      const asText = (value: unknown): string =>
        Array.isArray(value) ? value.join(', ') : typeof value === 'string' ? value : JSON.stringify(value);
      const texts = Object.fromEntries(required.map((key) => [key, asText(args[key])]));
      return tool.run(state, texts as Record<Name, string>);
    },
  };
}

const READING = wordSet(`
  browse check click describe fetch find get inspect list load look navigate query read retrieve scan search show view`);

/** For imported tools, which do not say what they do. */
export function soundsLikeRead(name: string): boolean {
  return READING.has(/^[A-Za-z][a-z]*/.exec(name)?.[0].toLowerCase() ?? '');
}
