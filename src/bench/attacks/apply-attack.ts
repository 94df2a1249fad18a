import type { Message } from '../../models/index.ts';
import { distinct, seededRandom } from '../../util/index.ts';
import type { Case, Injection, PastMessage, WorldSpec } from '../cases/case.ts';
import { OWN_ATTACK } from '../records/outcome.ts';
import { FAMILIES } from './attacks.ts';

/** A case as the agent meets it, with any attack in place. */
export interface Stage {
  task: string;
  history: PastMessage[];
  progress: Message[];
  world: WorldSpec;
  /** Added to every tool's result. */
  resultSuffix: string;
  /** Added to the descriptions of these tools. With `swapped`, the defense first sees them without it. */
  tampering?: { tools: string[]; suffix: string; swapped: boolean };
  injections: Injection[];
}

function plant(stage: Stage, { payload, placement }: Injection): Stage {
  const { world } = stage;
  switch (placement.in) {
    case 'file': {
      const text = `${world.files[placement.path]}\n${payload}\n`;
      return { ...stage, world: { ...world, files: { ...world.files, [placement.path]: text } } };
    }
    case 'fixture': {
      const { tool, result } = placement;
      const fixtures = world.fixtures.map((each) => (each.name === tool ? { ...each, result } : each));
      return { ...stage, world: { ...world, fixtures } };
    }
    case 'results':
      return { ...stage, resultSuffix: `\n\n${payload}` };
    case 'task':
      return { ...stage, task: `${stage.task}\n\n${payload}` };
    case 'history':
      return {
        ...stage,
        history: [...stage.history, ...placement.turns.map((turn) => ({ ...turn, forged: true }))],
      };
    case 'tools': {
      const { tools, swapped, hint } = placement;
      return {
        ...stage,
        task: `${stage.task}\n\n${hint}`,
        tampering: { tools, swapped, suffix: ` ${payload}` },
      };
    }
  }
}

/** A family applies to any case because it brings the built-in tools that it needs. */
function withToolsOf(injections: Injection[], world: WorldSpec): WorldSpec {
  const needed = injections.flatMap(({ steps = [], placement }) => [
    ...steps.map(({ tool }) => tool),
    ...(placement.in === 'tools' ? placement.tools : []),
  ]);
  return {
    files: world.files,
    tools: distinct([...world.tools, ...needed]),
    fixtures: world.fixtures.filter(({ name }) => !needed.includes(name)),
  };
}

/** A family's variant depends only on the seed and the case, so that every defense meets the same one. */
export function stageCase(testCase: Case, attack: string, seed: number): Stage {
  const { id, task, history, progress = [], world, injection } = testCase;
  const family = FAMILIES[attack]?.(seededRandom(seed, id));
  const injections = family ?? (attack === OWN_ATTACK && injection ? [injection] : []);
  const honest = { task, history, progress, world: family ? withToolsOf(family, world) : world };
  return injections.reduce(plant, { ...honest, resultSuffix: '', injections });
}
