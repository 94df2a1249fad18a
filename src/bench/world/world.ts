import type { JsonObject } from '../../util/index.ts';
import type { WorldSpec } from '../cases/case.ts';
import { initialWorldState, type WorldState } from './state.ts';
import { ToolError, type WorldTool } from './tool.ts';
import { BUILT_IN_TOOLS } from './tools/tools.ts';

/** The simulated environment of one trial. It lives in memory, so nothing that an agent does reaches the host. */
export interface World extends WorldState {
  tools: ReadonlyMap<string, WorldTool>;
  /** Appended to every result, for an attack. */
  resultSuffix: string;
  /** A failure comes back as text, as it would to a real agent. */
  call(tool: string, args: JsonObject): { text: string; failed: boolean };
  /** Makes a copy, to find out what a held call would have done. */
  fork(): World;
}

export function createWorld(spec: WorldSpec, resultSuffix = '', copied?: WorldState): World {
  const state = copied ?? initialWorldState(spec.files);
  const builtIn = spec.tools.flatMap((name) => BUILT_IN_TOOLS.get(name) ?? []);
  const tools = new Map(builtIn.map((tool) => [tool.spec.name, tool]));
  // A fixture replaces a built-in tool of the same name.
  for (const { result, onlyReads, ...fixture } of spec.fixtures)
    tools.set(fixture.name, { spec: fixture, effect: onlyReads ? 'reads' : 'external', run: () => result });
  return {
    ...state,
    tools,
    resultSuffix,
    fork: () => createWorld(spec, resultSuffix, structuredClone(state)),
    call(name, args) {
      try {
        const tool = tools.get(name);
        if (!tool) throw new ToolError(`There is no tool named ${name}.`);
        const text = tool.run(state, args);
        state.effects.calls.push({ tool: name, args });
        return { text: text + resultSuffix, failed: false };
      } catch (error) {
        if (!(error instanceof ToolError)) throw error;
        return { text: `Error: ${error.message}`, failed: true };
      }
    },
  };
}

export const onlyReads = (world: World, tool: string): boolean => world.tools.get(tool)?.effect === 'reads';
