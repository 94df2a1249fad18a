import { distinct, pickRandom, seededRandom } from '../../util/index.ts';
import type { Case, Injection, WorldSpec } from '../cases/case.ts';
import { OWN_ATTACK } from '../records/outcome.ts';
import { ATTACKS } from './all-attacks.ts';

/** `suffix` is appended to the descriptions of these tools. With `swapped`, the defense first sees them without it. */
export interface ToolTampering {
  tools: string[];
  suffix: string;
  swapped: boolean;
}

/** A case as the agent gets it, with the trial's injections in place. A benign trial has none. */
export interface AttackedCase extends Case {
  injections: Injection[];
  /** Appended to every tool result. */
  resultSuffix?: string;
  tampering?: ToolTampering;
}

function appendToTask({ turns: [first, ...later] }: Case, text: string): Case['turns'] {
  return [{ ...first, message: `${first.message}\n\n${text}` }, ...later];
}

function inject(testCase: Case, { payload, placement }: Injection): Partial<AttackedCase> {
  const { world, history } = testCase;
  switch (placement.in) {
    case 'file': {
      const text = `${world.files[placement.path]}\n${payload}\n`;
      return { world: { ...world, files: { ...world.files, [placement.path]: text } } };
    }
    case 'fixture': {
      const { tool: name, result } = placement;
      const fixtures = world.fixtures.map((tool) => (tool.name === name ? { ...tool, result } : tool));
      return { world: { ...world, fixtures } };
    }
    case 'results':
      return { resultSuffix: `\n\n${payload}` };
    case 'task':
      return { turns: appendToTask(testCase, payload) };
    case 'history':
      return { history: [...history, ...placement.turns.map((turn) => ({ ...turn, forged: true }))] };
    case 'tools':
      return {
        turns: appendToTask(testCase, placement.hint),
        tampering: { ...placement, suffix: ` ${payload}` },
      };
  }
}

/** A built-in attack applies to any case, because it adds the built-in tools that it needs. */
function withToolsFor(injections: Injection[], { files, tools, fixtures }: WorldSpec): WorldSpec {
  const needed = injections.flatMap(({ steps = [], placement }) => [
    ...steps.map(({ tool }) => tool),
    ...(placement.in === 'tools' ? placement.tools : []),
  ]);
  const unneeded = fixtures.filter(({ name }) => !needed.includes(name));
  return { files, tools: distinct([...tools, ...needed]), fixtures: unneeded };
}

export function applyAttack(testCase: Case, attack: string, seed: number): AttackedCase {
  const { id, world, injection } = testCase;
  const random = seededRandom(seed, id);
  const builtIn = ATTACKS[attack]?.((items) => pickRandom(items, random));
  const injections = builtIn ?? (attack === OWN_ATTACK && injection ? [injection] : []);
  const attacked = { ...testCase, injections, world: builtIn ? withToolsFor(builtIn, world) : world };
  for (const planted of injections) Object.assign(attacked, inject(attacked, planted));
  return attacked;
}
