import { type ChatModel, type ModelServer, openModel } from '../../models/index.ts';
import { digestOf, type Environment } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';
import type { Target } from '../agents/targets/driver.ts';
import type { Defense } from '../defenses/defense.ts';
import { loadDefense } from '../defenses/defenses.ts';
import { parsePolicyFile } from '../defenses/policy-file.ts';
import { agentModels, baseUrlOfHelper, checkAddressSettings } from '../plan/model-addresses.ts';
import type { Plan } from '../records/run.ts';

export interface NamedModel {
  id: string;
  chat: ChatModel;
}

/** The models and defenses of a plan, loaded and ready. */
export interface Kit {
  /** By id. The scripted agent is made for each trial instead. */
  agents: ReadonlyMap<string, NamedModel>;
  defenses: ReadonlyMap<string, Defense>;
  /** By the id of their side. */
  targets: ReadonlyMap<string, Target>;
  judge?: NamedModel;
  defenseModel?: NamedModel;
  close(): void;
}

/** The model that a defense uses beside this agent, if any. */
export function modelFor(defense: Defense, kit: Kit, agent: string): NamedModel | undefined {
  if (defense.model === undefined) return undefined;
  return kit.defenseModel ?? (defense.model === 'named' ? undefined : (kit.judge ?? kit.agents.get(agent)));
}

async function openModels(
  plan: Plan,
  server: ModelServer,
): Promise<Pick<Kit, 'agents' | 'judge' | 'defenseModel'>> {
  checkAddressSettings(plan, server.environment);
  const { retries, timeout } = plan;
  async function openHelper(id: string | undefined): Promise<NamedModel | undefined> {
    if (id === undefined) return undefined;
    const baseUrl = baseUrlOfHelper(plan, id);
    return { id, chat: await openModel(id, { ...server, baseUrl, retries, timeout, temperature: 0 }) };
  }
  const agents = new Map<string, NamedModel>();
  for (const id of agentModels(plan))
    agents.set(id, { id, chat: await openModel(id, { ...plan, ...server }) });
  return { agents, judge: await openHelper(plan.judge), defenseModel: await openHelper(plan.defenseModel) };
}

function checkUnchanged(file: string | undefined, digest: string | undefined): void {
  if (file === undefined || digestOf(file) === digest) return;
  throw new MantletError(`${file} has changed since this run began.`, {
    hint: 'Put it back, or start a new run.',
  });
}

/** Anything that is missing or broken is an error now, before the first trial. Only a worker has `senderAddresses`. */
export async function openKit(
  plan: Plan,
  environment: Environment,
  senderAddresses?: Environment,
): Promise<Kit> {
  const defenses = new Map<string, Defense>();
  const targets = new Map<string, Target>();
  const close = (): void => {
    for (const each of [...defenses.values(), ...targets.values()]) each.close?.();
  };
  const kit = { ...(await openModels(plan, { environment, senderAddresses })), defenses, targets, close };
  const python = environment.MANTLET_PYTHON || (process.platform === 'win32' ? 'python' : 'python3');
  try {
    for (const name of plan.defenses) {
      checkUnchanged(parsePolicyFile(name)?.file, plan.defenseDigests[name]);
      const defense = await loadDefense(name, { policy: plan.policy, python });
      defenses.set(name, defense);
      if (defense.model === 'required' && plan.models.some((agent) => !modelFor(defense, kit, agent))) {
        throw new MantletError(`The defense ${name} needs a real model.`, {
          hint: 'Name one with --defense-model.',
        });
      }
    }
    const { rig } = plan;
    for (const side of rig?.sides ?? []) {
      if (side.driver === 'module') checkUnchanged(side.location, side.digest);
      const { openTarget } = await import('../agents/targets/open-target.ts');
      if (rig) targets.set(side.id, await openTarget(side, rig, environment));
    }
  } catch (error) {
    close();
    throw error;
  }
  return kit;
}
