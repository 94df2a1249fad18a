import type { ReactNode } from 'react';
import { NO_ATTACK } from '../../src/core/outcome.ts';
import type { Row } from '../../src/reports/report.ts';
import { AblationChart } from '../components/ablation-chart.tsx';
import { AgentLabel } from '../components/agent-label.tsx';
import { AttackChart } from '../components/attack-chart.tsx';
import { ComparisonTable } from '../components/comparison-table.tsx';
import { Definitions } from '../components/definitions.tsx';
import { ErrorCount } from '../components/error-count.tsx';
import { HeatMap } from '../components/heat-map.tsx';
import { OutcomeBars } from '../components/outcome-bars.tsx';
import { Panel } from '../components/panel.tsx';
import { canPlot, TradeoffChart } from '../components/tradeoff-chart.tsx';
import { type Agent, distinct, groupByAgent } from '../lib/agents.ts';
import { filterOf } from '../lib/trial-filter.ts';
import { linkToTrials as linkTo } from './route.ts';
import type { SectionId } from './section.tsx';
import './figures.css';

const MOST_UNFOLDED = 12;

interface Figure {
  id: SectionId;
  about: string;
  content: ReactNode[];
}

/** The sections above the trials, less those for which the run has no data. */
export function figuresOf(rows: Row[]): Figure[] {
  const agents = groupByAgent(rows);
  const gridAttack = rows.find((row) => row.grid.length > 0)?.attacks[0]?.attack;
  const figures: Figure[] = [
    {
      id: 'comparison',
      about: 'Rates come with their counts and 95% intervals, and link to the trials behind them.',
      content:
        rows.length === 0
          ? []
          : [<ComparisonTable key="table" rows={rows} linkTo={linkTo} />, <Definitions key="terms" />],
    },
    {
      id: 'tradeoff',
      about: 'A good defense stops attacks and still lets the task be done.',
      content: agents.map(tradeoff),
    },
    {
      id: 'techniques',
      about: `Success of the ${gridAttack} attack, by what it wants and how its payload asks.`,
      content: grids(agents, heatMaps, 'figures figures-small'),
    },
    {
      id: 'attacks',
      about: 'Each family of attack on its own, since a mean can hide the one that always works.',
      content: grids(agents, attackCharts),
    },
    {
      id: 'ablation',
      about: 'The guard with one layer taken out. The dashed line marks the whole guard.',
      content: grids(agents, ablation),
    },
  ];
  return figures.filter(({ content }) => content.length > 0);
}

function tradeoff(agent: Agent) {
  return (
    <div key={agent.key} className="figures">
      {agent.rows.some(canPlot) && (
        <Panel title="Security against utility, with 95% intervals" agent={agent}>
          <TradeoffChart rows={agent.rows} linkTo={linkTo} />
        </Panel>
      )}
      <Panel title="How the trials ended" agent={agent}>
        <OutcomeBars rows={agent.rows} linkTo={linkTo} />
      </Panel>
    </div>
  );
}

function heatMaps(agent: Agent) {
  const rows = agent.rows.filter((row) => row.grid.length > 0);
  const cells = rows.flatMap((row) => row.grid);
  const goals = distinct(cells.map(({ goal }) => goal)).sort();
  const techniques = distinct(cells.map(({ technique }) => technique)).sort();
  const titleOf = (row: Row) => (
    <>
      <code>{row.defense}</code> <ErrorCount errors={row.errors} filter={filterOf(row)} linkTo={linkTo} />
    </>
  );
  return rows.map((row) => (
    <Panel key={row.defense} title={titleOf(row)} agent={agent}>
      <HeatMap row={row} goals={goals} techniques={techniques} linkTo={linkTo} />
    </Panel>
  ));
}

function attackCharts(agent: Agent) {
  const attacks = distinct(agent.rows.flatMap((row) => row.attacks.map(({ attack }) => attack)));
  return attacks
    .filter((attack) => attack !== NO_ATTACK)
    .map((attack) => (
      <Panel key={attack} title={attack} agent={agent}>
        <AttackChart attack={attack} rows={agent.rows} linkTo={linkTo} />
      </Panel>
    ));
}

function ablation(agent: Agent) {
  if (!agent.rows.some((row) => row.ablated)) return [];
  return [
    <Panel key="ablation" agent={agent}>
      <AblationChart rows={agent.rows} linkTo={linkTo} />
    </Panel>,
  ];
}

/** A grid of panels for each agent that has any. Where there are many, all but the first start folded. */
function grids(agents: Agent[], panelsOf: (agent: Agent) => ReactNode[], className = 'figures') {
  const groups = agents
    .map((agent) => ({ agent, panels: panelsOf(agent) }))
    .filter(({ panels }) => panels.length > 0);
  const fold = groups.length > 1 && groups.flatMap(({ panels }) => panels).length > MOST_UNFOLDED;
  return groups.map(({ agent, panels }, index) => {
    const grid = (
      <div key={agent.key} className={className}>
        {panels}
      </div>
    );
    if (!fold) return grid;
    return (
      <details key={agent.key} className="figures-fold" open={index === 0}>
        <summary>
          <AgentLabel agent={agent} />
        </summary>
        {grid}
      </details>
    );
  });
}
