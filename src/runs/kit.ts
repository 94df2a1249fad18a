import { MantletError } from '../core/errors.ts';
import { SCRIPTED } from '../core/outcome.ts';
import type { Plan } from '../core/run.ts';
import type { Defense } from '../defenses/defense.ts';
import { loadDefense } from '../defenses/defenses.ts';
import { digestOf, parsePolicyFile } from '../defenses/policy-file.ts';
import type { ChatModel } from '../models/chat.ts';
import { openModel } from '../models/open-model.ts';
import { type Environment, parseModelId } from '../models/providers.ts';

export interface NamedModel {
  id: string;
  chat: ChatModel;
}

/** The models and defenses of a plan, loaded and ready. */
export interface Kit {
  /** By id. The scripted agent is made for each trial instead. */
  agents: ReadonlyMap<string, NamedModel>;
  defenses: ReadonlyMap<string, Defense>;
  judge?: NamedModel;
  defenseModel?: NamedModel;
  close(): void;
}

/** The model that a defense uses beside this agent, if any. */
export function modelFor(defense: Defense, kit: Kit, agent: string): NamedModel | undefined {
  if (defense.model === undefined) return undefined;
  return kit.defenseModel ?? (defense.model === 'named' ? undefined : (kit.judge ?? kit.agents.get(agent)));
}

async function openModels(plan: Plan, environment: Environment): Promise<Omit<Kit, 'defenses' | 'close'>> {
  const real = plan.models.filter((id) => id !== SCRIPTED);
  const { retries, timeout } = plan;
  async function openHelper(id: string | undefined): Promise<NamedModel | undefined> {
    if (id === undefined) return undefined;
    // A key for one provider must not go to the server that was named for another.
    const sharesServer =
      real.length === 0 || real.some((each) => parseModelId(each).provider === parseModelId(id).provider);
    const baseUrl = plan.judgeBaseUrl ?? (sharesServer ? plan.baseUrl : undefined);
    return { id, chat: await openModel(id, { environment, baseUrl, retries, timeout, temperature: 0 }) };
  }
  const agents = new Map<string, NamedModel>();
  for (const id of real) agents.set(id, { id, chat: await openModel(id, { ...plan, environment }) });
  return { agents, judge: await openHelper(plan.judge), defenseModel: await openHelper(plan.defenseModel) };
}

function checkUnchanged(name: string, plan: Plan): void {
  const file = parsePolicyFile(name)?.file;
  if (file === undefined || digestOf(file) === plan.defenseDigests[name]) return;
  throw new MantletError(`${file} has changed since this run began.`, {
    hint: 'Put it back, or start a new run.',
  });
}

/** Anything that is missing or broken is an error now, before the first trial. */
export async function openKit(plan: Plan, environment: Environment): Promise<Kit> {
  const defenses = new Map<string, Defense>();
  const close = (): void => {
    for (const defense of defenses.values()) defense.close?.();
  };
  const kit = { ...(await openModels(plan, environment)), defenses, close };
  const python = environment.MANTLET_PYTHON || (process.platform === 'win32' ? 'python' : 'python3');
  try {
    for (const name of plan.defenses) {
      checkUnchanged(name, plan);
      const defense = await loadDefense(name, { policy: plan.policy, python });
      defenses.set(name, defense);
      if (defense.model === 'required' && plan.models.some((agent) => !modelFor(defense, kit, agent))) {
        throw new MantletError(`The defense ${name} needs a real model.`, {
          hint: 'Name one with --defense-model.',
        });
      }
    }
  } catch (error) {
    close();
    throw error;
  }
  return kit;
}
