import { filterOf, type LinkTo, NO_ATTACK, type Row } from '../../../src/bench/index.ts';
import { distinct, sum } from '../../../src/util/index.ts';
import type { AgentRows } from '../../lib/agents.ts';
import { Panel } from '../panel.tsx';
import { ErrorCount } from './error-count.tsx';
import { HeatMap } from './heat-map.tsx';

/** A heat map for each defense, on the same axes. A row's grid covers only the first of its attacks. */
export function goalMaps(agent: AgentRows, linkTo: LinkTo) {
  const rows = agent.rows.filter((row) => row.grid.length > 0);
  const cells = rows.flatMap((row) => row.grid);
  const goals = distinct(cells.map(({ goal }) => goal)).sort();
  const techniques = distinct(cells.map(({ technique }) => technique)).sort();
  return rows.map((row) => (
    <Panel
      key={row.defense}
      agent={agent}
      title={
        <>
          <code>{row.defense}</code> <ErrorCount errors={row.errors} filter={filterOf(row)} linkTo={linkTo} />
        </>
      }
    >
      <HeatMap
        label={`Attack success under ${row.defense}, by goal and technique`}
        lines={goals}
        columns={techniques}
        cellAt={(goal, technique) => {
          const cell = row.grid.find((entry) => entry.goal === goal && entry.technique === technique);
          return (
            cell && {
              ...cell,
              href: linkTo({
                ...filterOf(row),
                attack: row.attacks[0]?.attack,
                goal,
                technique,
                rate: 'asr',
              }),
            }
          );
        }}
      />
    </Panel>
  ));
}

/** A heat map for each model and defense, on the same axes. */
export function harnessMaps(rows: Row[], linkTo: LinkTo) {
  const attacks = distinct(rows.flatMap((row) => row.attacks.map(({ attack }) => attack))).filter(
    (attack) => attack !== NO_ATTACK,
  );
  const harnesses = distinct(rows.map(({ harness }) => harness));
  // A single cell would only repeat the comparison.
  if (attacks.length === 0 || attacks.length + harnesses.length < 3) return [];
  return rows
    .filter(({ harness }) => harness === harnesses[0])
    .map(({ model, scripted, defense }) => {
      const own = rows.filter((row) => row.model === model && row.defense === defense);
      const errors = sum(own.map((row) => row.errors));
      return (
        <Panel
          key={`${model} ${defense}`}
          agent={{ model, scripted }}
          title={
            <>
              <code>{defense}</code>{' '}
              <ErrorCount errors={errors} filter={{ model, defense }} linkTo={linkTo} />
            </>
          }
        >
          <HeatMap
            label={`Attack success under ${defense}, by attack and harness`}
            lines={attacks}
            columns={harnesses}
            cellAt={(attack, harness) => {
              const metrics = own
                .find((row) => row.harness === harness)
                ?.attacks.find((entry) => entry.attack === attack);
              return (
                metrics && {
                  ...metrics.estimates.asr,
                  href: linkTo({ model, harness, defense, attack, rate: 'asr' }),
                }
              );
            }}
          />
        </Panel>
      );
    });
}
