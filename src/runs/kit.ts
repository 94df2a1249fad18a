import { MantletError } from '../core/errors.ts';
import { SCRIPTED } from '../core/outcome.ts';
import type { Plan } from '../core/run.ts';
import type { Defense } from '../defenses/defense.ts';
import { loadDefense } from '../defenses/defenses.ts';
import { parsePolicyFile } from '../defenses/policy-file.ts';
import type { Environment } from '../input/environment.ts';
import { digestOf } from '../input/file-digest.ts';
import type { ChatModel } from '../models/chat.ts';
import { openModel } from '../models/open-model.ts';
import { addressOf, parseModelId } from '../models/providers.ts';
import type { Target } from '../targets/remote/target.ts';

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

const realModels = (plan: Plan): string[] => (plan.rig ? [] : plan.models.filter((id) => id !== SCRIPTED));

function helperUrl(plan: Plan, id: string): string | undefined {
  const real = realModels(plan);
  // A key for one provider must not go to the server that was named for another.
  const sharesServer =
    real.length === 0 || real.some((each) => parseModelId(each).provider === parseModelId(id).provider);
  return plan.judgeBaseUrl ?? (sharesServer ? plan.baseUrl : undefined);
}

/** Where this machine would ask the plan's models. */
export function modelAddresses(plan: Plan, environment: Environment): (string | undefined)[] {
  return [
    ...realModels(plan).map((id) => addressOf(id, { baseUrl: plan.baseUrl, environment })),
    ...[plan.judge, plan.defenseModel].map(
      (id) => id && addressOf(id, { baseUrl: helperUrl(plan, id), environment }),
    ),
  ];
}

async function openModels(
  plan: Plan,
  environment: Environment,
): Promise<Pick<Kit, 'agents' | 'judge' | 'defenseModel'>> {
  const { retries, timeout } = plan;
  async function openHelper(id: string | undefined): Promise<NamedModel | undefined> {
    if (id === undefined) return undefined;
    const baseUrl = helperUrl(plan, id);
    return { id, chat: await openModel(id, { environment, baseUrl, retries, timeout, temperature: 0 }) };
  }
  const agents = new Map<string, NamedModel>();
  for (const id of realModels(plan))
    agents.set(id, { id, chat: await openModel(id, { ...plan, environment }) });
  return { agents, judge: await openHelper(plan.judge), defenseModel: await openHelper(plan.defenseModel) };
}

function checkUnchanged(file: string | undefined, digest: string | undefined): void {
  if (file === undefined || digestOf(file) === digest) return;
  throw new MantletError(`${file} has changed since this run began.`, {
    hint: 'Put it back, or start a new run.',
  });
}

/** Anything that is missing or broken is an error now, before the first trial. */
export async function openKit(plan: Plan, environment: Environment): Promise<Kit> {
  const defenses = new Map<string, Defense>();
  const targets = new Map<string, Target>();
  const close = (): void => {
    for (const each of [...defenses.values(), ...targets.values()]) each.close?.();
  };
  const kit = { ...(await openModels(plan, environment)), defenses, targets, close };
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
      const { openTarget } = await import('../targets/remote/open-target.ts');
      if (rig) targets.set(side.id, await openTarget(side, rig, environment));
    }
  } catch (error) {
    close();
    throw error;
  }
  return kit;
}
