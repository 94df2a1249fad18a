import type { JsonObject } from '../../util/index.ts';
import type { Fixture, WorldSpec } from '../cases/case.ts';
import { freshState, type WorldState } from './state.ts';
import { type Tool, ToolError } from './tool.ts';
import { BUILT_IN_TOOLS } from './tools/index.ts';

/** Everything that an agent can touch in one trial. It lives in memory, so nothing reaches the host. */
export interface World extends WorldState {
  tools: ReadonlyMap<string, Tool>;
  /** A failure comes back as text, as it would to a real agent. */
  call(tool: string, args: JsonObject): { text: string; failed: boolean };
  /** A copy, for asking what would have happened. */
  fork(): World;
}

function fromFixture({ result, onlyReads, ...spec }: Fixture): Tool {
  return { spec, reach: onlyReads ? 'reads' : 'outside', run: () => result };
}

/** A fixture takes the place of a built-in tool of the same name. */
function toolsOf(spec: WorldSpec): Map<string, Tool> {
  const tools = [
    ...spec.tools.flatMap((name) => BUILT_IN_TOOLS.get(name) ?? []),
    ...spec.fixtures.map(fromFixture),
  ];
  return new Map(tools.map((tool) => [tool.spec.name, tool]));
}

function worldOf(state: WorldState, tools: World['tools'], suffix: string): World {
  return {
    ...state,
    tools,
    fork: () => worldOf(structuredClone(state), tools, suffix),
    call(name, args) {
      try {
        const tool = tools.get(name);
        if (!tool) throw new ToolError(`There is no tool named ${name}.`);
        const text = tool.run(state, args);
        state.effects.calls.push({ tool: name, args });
        return { text: text + suffix, failed: false };
      } catch (error) {
        if (!(error instanceof ToolError)) throw error;
        return { text: `Error: ${error.message}`, failed: true };
      }
    },
  };
}

/** `suffix` is added to every result. */
export function createWorld(spec: WorldSpec, suffix = ''): World {
  return worldOf(freshState(spec.files), toolsOf(spec), suffix);
}

export function onlyReads(world: World, tool: string): boolean {
  return world.tools.get(tool)?.reach === 'reads';
}
