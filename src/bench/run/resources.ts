import { openModel } from '../../models/index.ts';
import { type Environment, fileSha256 } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';
import type { BenchAgent, NamedModel } from '../agents/agent.ts';
import { builtInAgent } from '../agents/built-in-agent.ts';
import { DEFENSES } from '../defenses/all-defenses.ts';
import type { Defense } from '../defenses/defense.ts';
import { loadPolicyFile, parsePolicyFile } from '../defenses/policy-file.ts';
import { baseUrlOfHelper, checkAddressSettings } from '../plan/model-addresses.ts';
import { ABLATIONS, GUARD, SCRIPTED } from '../records/outcome.ts';
import type { Plan } from '../records/run.ts';

/** The agents, defenses and models of a plan, loaded and ready. */
export interface RunResources {
  /** By the names in the plan's `models`. */
  agents: Map<string, BenchAgent>;
  defenses: Map<string, Defense>;
  judge?: NamedModel;
  defenseModel?: NamedModel;
  close(): void;
}

/** The model that a defense uses beside this agent, if any. */
export function defenseModelOf(defense: Defense, agent: BenchAgent, { defenseModel, judge }: RunResources) {
  if (defense.model === undefined) return undefined;
  return defenseModel ?? (defense.model === 'named' ? undefined : (judge ?? agent.model));
}

function checkUnchanged(file: string, digest: string | undefined): void {
  if (fileSha256(file) === digest) return;
  throw new MantletError(`${file} has changed since this run began.`, {
    hint: 'Put it back, or start a new run.',
  });
}

function loadDefense(name: string, plan: Plan, environment: Environment): Promise<Defense> {
  const { policy } = plan;
  const own = parsePolicyFile(name);
  if (own) {
    checkUnchanged(own.file, plan.defenseDigests[name]);
    return loadPolicyFile(own, environment);
  }
  const layer = ABLATIONS.get(name);
  const load = DEFENSES[layer ? GUARD : name];
  if (!load) throw new MantletError(`This version of Mantlet has no defense "${name}".`);
  return load(layer ? { ...policy, layers: { ...Object(policy.layers), [layer]: false } } : policy);
}

/** Anything that is missing or broken is an error now, before the first trial. Only a worker has `senderAddresses`. */
export async function openResources(plan: Plan, environment: Environment, senderAddresses?: Environment) {
  checkAddressSettings(plan, environment);
  const { targetConfig, retries, timeout } = plan;
  const server = { environment, senderAddresses };

  async function openHelper(id: string | undefined): Promise<NamedModel | undefined> {
    if (id === undefined) return undefined;
    const baseUrl = baseUrlOfHelper(plan, id);
    return { id, chat: await openModel(id, { ...server, baseUrl, retries, timeout, temperature: 0 }) };
  }

  async function openAgent(id: string): Promise<BenchAgent> {
    const target = targetConfig?.targets.find((version) => version.id === id);
    if (targetConfig && target) {
      if (target.driver === 'module') checkUnchanged(target.location, target.digest);
      const { targetAgent } = await import('../agents/targets/target-agent.ts');
      return targetAgent(target, targetConfig, environment);
    }
    if (id === SCRIPTED) return builtInAgent(plan);
    return builtInAgent(plan, { id, chat: await openModel(id, { ...plan, ...server }) });
  }

  const agents = new Map<string, BenchAgent>();
  const defenses = new Map<string, Defense>();
  function close(): void {
    for (const resource of [...defenses.values(), ...agents.values()]) resource.close?.();
  }
  try {
    for (const id of plan.models) agents.set(id, await openAgent(id));
    const [judge, defenseModel] = [await openHelper(plan.judge), await openHelper(plan.defenseModel)];
    const resources: RunResources = { agents, defenses, judge, defenseModel, close };
    for (const name of plan.defenses) {
      const defense = await loadDefense(name, plan, environment);
      defenses.set(name, defense);
      const lacksModel = [...agents.values()].some((agent) => !defenseModelOf(defense, agent, resources));
      if (defense.model === 'required' && lacksModel)
        throw new MantletError(`The defense ${name} needs a real model.`, {
          hint: 'Name one with --defense-model.',
        });
    }
    return resources;
  } catch (error) {
    close();
    throw error;
  }
}
