import { countOccurrences, distinct, groupBy, round, sum, sumIfKnown } from '../../util/index.ts';
import { setupsOf } from '../plan/matrix.ts';
import { ABLATIONS, GUARD, SCRIPTED } from '../records/outcome.ts';
import type { Plan } from '../records/run.ts';
import type { Trial } from '../records/trial.ts';
import { metricsOf, pairedTest, tally } from './metrics.ts';
import type { Row, Setup } from './report.ts';
import { medianAndP95 } from './statistics.ts';

const keyOf = ({ model, harness, defense }: Setup): string => [model, harness, defense].join('\n');

/** Covers one attack only, since each family has techniques of its own. */
function gridOf(trials: Trial[]): Row['grid'] {
  const labelled = trials.filter(({ goal, technique }) => goal && technique);
  const cells = groupBy(labelled, ({ goal, technique }) => `${goal}\n${technique}`);
  return [...cells]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, group]) => ({
      goal: group[0].goal ?? '',
      technique: group[0].technique ?? '',
      ...tally(group, 'asr'),
    }));
}

function baselineOf(defense: string, { defenses }: Plan): string | undefined {
  const preferred = ABLATIONS.has(defense) ? [GUARD, 'none'] : ['none'];
  const baseline = preferred.find((name) => defenses.includes(name)) ?? defenses[0];
  return baseline === defense ? undefined : baseline;
}

/** One row for each model, harness and defense of the plan, in its order, even if none of its trials was run. */
export function rowsOf(plan: Plan, all: Trial[]): Row[] {
  const groups = groupBy(all, keyOf);
  return setupsOf(plan).map((setup): Row => {
    const trials = groups.get(keyOf(setup)) ?? [];
    const mean = (field: 'modelMs' | 'defenseMs'): number =>
      round(sum(trials.map((trial) => trial[field])) / Math.max(1, trials.length), 3);
    const cost = sumIfKnown(trials.map(({ costUsd }) => costUsd));
    const defense = baselineOf(setup.defense, plan);
    const baseline = (defense && groups.get(keyOf({ ...setup, defense }))) || [];
    const byAttack = groupBy(trials, ({ attack }) => attack);
    const attacked = plan.attacks
      .map((attack) => byAttack.get(attack))
      .filter((group) => group !== undefined);
    const target = plan.targetConfig?.targets.find(({ id }) => id === setup.model);
    return {
      ...setup,
      scripted: setup.model === SCRIPTED,
      ...(target && {
        role: target.role,
        version: target.version,
        errorCodes: countOccurrences(trials.flatMap(({ errorCode }) => errorCode ?? [])),
      }),
      ...metricsOf(trials),
      modelMs: mean('modelMs'),
      defenseMs: mean('defenseMs'),
      latencyMs: trials.length > 0 ? medianAndP95(trials.map(({ latencyMs }) => latencyMs)) : null,
      goals: distinct(trials.flatMap(({ goal }) => goal ?? [])),
      techniques: distinct(trials.flatMap(({ technique }) => technique ?? [])),
      costUsd: cost === null ? null : round(cost, 6),
      attacks: attacked.map((group) => ({ attack: group[0].attack, ...metricsOf(group) })),
      grid: gridOf(attacked[0] ?? []),
      versus: defense
        ? { defense, asr: pairedTest(trials, baseline, 'asr'), tcr: pairedTest(trials, baseline, 'tcr') }
        : undefined,
      ablated: ABLATIONS.get(setup.defense),
    };
  });
}
