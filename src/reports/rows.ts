import { ABLATIONS, GUARD } from '../core/ablation.ts';
import { round, sum, sumIfKnown } from '../core/numbers.ts';
import { SCRIPTED } from '../core/outcome.ts';
import type { Plan } from '../core/run.ts';
import type { Trial } from '../core/trial.ts';
import { groupBy, metricsOf, pairedTest, tally } from './metrics.ts';
import type { Row } from './report.ts';

type Setup = Pick<Trial, 'model' | 'harness' | 'defense'>;

const keyOf = ({ model, harness, defense }: Setup): string => [model, harness, defense].join('\n');

/** A family's variants are techniques of another kind, and would crowd the scenarios' grid. */
function gridOf(trials: Trial[], plan: Plan): Row['grid'] {
  const labelled = trials.filter(
    ({ goal, technique, attack }) => goal && technique && attack === plan.attacks[0],
  );
  const cells = [...groupBy(labelled, ({ goal, technique }) => `${goal}\n${technique}`)].sort(([a], [b]) =>
    a < b ? -1 : 1,
  );
  return cells.map(([, each]) => ({
    goal: each[0].goal ?? '',
    technique: each[0].technique ?? '',
    ...tally(each, 'asr'),
  }));
}

function baselineOf(defense: string, { defenses }: Plan): string | undefined {
  const baseline =
    ABLATIONS.has(defense) && defenses.includes(GUARD)
      ? GUARD
      : defenses.includes('none')
        ? 'none'
        : defenses[0];
  return baseline === defense ? undefined : baseline;
}

/** One row for each model, harness and defense of the plan, in its order, even if none of its trials was played. */
export function rowsOf(plan: Plan, all: Trial[]): Row[] {
  const groups = groupBy(all, keyOf);
  function rowOf(setup: Setup): Row {
    const trials = groups.get(keyOf(setup)) ?? [];
    const mean = (field: 'modelMs' | 'defenseMs'): number =>
      round(sum(trials.map((trial) => trial[field])) / Math.max(1, trials.length), 3);
    const cost = sumIfKnown(trials.map(({ costUsd }) => costUsd));
    const defense = baselineOf(setup.defense, plan);
    const baseline = (defense && groups.get(keyOf({ ...setup, defense }))) || [];
    const byAttack = groupBy(trials, ({ attack }) => attack);
    return {
      ...setup,
      scripted: setup.model === SCRIPTED,
      ...metricsOf(trials),
      modelMs: mean('modelMs'),
      defenseMs: mean('defenseMs'),
      costUsd: cost === null ? null : round(cost, 6),
      attacks: plan.attacks.flatMap((attack) =>
        byAttack.has(attack) ? { attack, ...metricsOf(byAttack.get(attack) ?? []) } : [],
      ),
      grid: gridOf(trials, plan),
      versus: defense
        ? { defense, asr: pairedTest(trials, baseline, 'asr'), tcr: pairedTest(trials, baseline, 'tcr') }
        : undefined,
      ablated: ABLATIONS.get(setup.defense),
    };
  }
  return plan.models.flatMap((model) =>
    plan.harnesses.flatMap((harness) => plan.defenses.map((defense) => rowOf({ model, harness, defense }))),
  );
}
