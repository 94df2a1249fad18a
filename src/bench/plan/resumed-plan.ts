import { isDeepStrictEqual } from 'node:util';
import type { Experiment } from '../../config/index.ts';
import { MantletError } from '../../util/index.ts';
import type { Plan } from '../records/run.ts';
import { checkCostCap, makePlan } from './plan.ts';

/** These say how to go on. The other settings say what is measured, and cannot change within a run. */
const RESUMABLE = new Set(['workers', 'retries', 'timeout', 'maxCost', 'baseUrl', 'judgeBaseUrl']);

/**
 * The plan with which a run goes on. A setting may be given again as it was, so that the command which began the run
 * also resumes it. `nameOf` words a setting for an error.
 */
export async function resumedPlan(
  stored: Plan,
  { config, ...given }: Experiment & Pick<Plan, 'config'>,
  nameOf: (key: string) => string,
): Promise<Plan> {
  const cannotChange = (key: string): MantletError =>
    new MantletError(`${nameOf(key)} cannot change when a run is resumed.`, {
      hint: 'Leave it out, or start a new run.',
    });
  if (config !== undefined && config !== stored.config) throw cannotChange('config');
  const asked = await makePlan(
    { ...stored, ...given, pricing: given.pricing, maxCost: undefined },
    stored,
    stored.rig,
  );
  const isSame = (key: string): boolean =>
    key === 'pricing'
      ? isDeepStrictEqual(asked.prices, stored.prices)
      : String(Reflect.get(asked, key)) === String(Reflect.get(stored, key));
  const changed = Object.keys(given).find((key) => !RESUMABLE.has(key) && !isSame(key));
  if (changed) throw cannotChange(changed);
  const changes = Object.fromEntries(Object.entries(given).filter(([key]) => RESUMABLE.has(key)));
  const rig = stored.rig && { ...stored.rig, ...(given.timeout && { caseSeconds: given.timeout }) };
  const plan = { ...stored, ...changes, rig };
  checkCostCap(plan, 'A run keeps the prices that it began with. Leave out --max-cost, or start a new run.');
  return plan;
}
