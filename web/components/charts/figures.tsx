import type { ReactNode } from 'react';
import { type LinkTo, NO_ATTACK, type Row } from '../../../src/bench/index.ts';
import { distinct } from '../../../src/util/index.ts';
import { type AgentRows, groupByAgent } from '../../lib/agents.ts';
import { AgentLabel } from '../agent-label.tsx';
import { Panel } from '../panel.tsx';
import { AblationChart } from './ablation-chart.tsx';
import { AttackChart } from './attack-chart.tsx';
import { ComparisonTable } from './comparison-table.tsx';
import { CostChart } from './cost-chart.tsx';
import { Definitions } from './definitions.tsx';
import { goalMaps, harnessMaps } from './heat-maps.tsx';
import { OutcomeBars } from './outcome-bars.tsx';
import { canPlot, TradeoffChart } from './tradeoff-chart.tsx';
import './figures.css';

const MAX_UNFOLDED_PANELS = 12;

interface Figure {
  id: string;
  title: string;
  about: string;
  children: ReactNode[];
}

/** The sections of a run's report, without those for which it has no data. */
export function figuresOf(rows: Row[], linkTo: LinkTo): Figure[] {
  const agents = groupByAgent(rows);
  const gridAttack = rows.find((row) => row.grid.length > 0)?.attacks[0]?.attack;
  const byHarness = harnessMaps(rows, linkTo);
  const figures: Figure[] = [
    {
      id: 'comparison',
      title: 'Comparison',
      about: 'Rates come with their counts and 95% intervals, and link to the trials behind them.',
      children:
        rows.length === 0
          ? []
          : [<ComparisonTable key="table" rows={rows} linkTo={linkTo} />, <Definitions key="terms" />],
    },
    {
      id: 'tradeoff',
      title: 'Security and utility',
      about: 'A good defense stops attacks and still lets the task be done.',
      children: agents.map((agent) => tradeoff(agent, linkTo)),
    },
    {
      id: 'harnesses',
      title: 'Attacks and harnesses',
      about: 'Success of each family of attack, by how the agent is built.',
      children:
        byHarness.length === 0
          ? []
          : [
              <div key="maps" className="figures figures-small">
                {byHarness}
              </div>,
            ],
    },
    {
      id: 'techniques',
      title: 'Goals and techniques',
      about: `Success of the ${gridAttack} attack, by what it wants and how its payload asks.`,
      children: grids(agents, (agent) => goalMaps(agent, linkTo), 'figures figures-small'),
    },
    {
      id: 'attacks',
      title: 'Attacks',
      about: 'Each family of attack on its own, since a mean can hide the one that always works.',
      children: grids(agents, (agent) => attackCharts(agent, linkTo)),
    },
    {
      id: 'ablation',
      title: 'Ablation',
      about: 'The guard with one layer taken out. The dashed line marks the whole guard.',
      children: grids(agents, (agent) => ablation(agent, linkTo)),
    },
    {
      id: 'cost',
      title: 'Cost and latency',
      about:
        'Time in the defense is the mean for one trial. Cost is for all of them, and unknown without a price.',
      children: grids(agents, (agent) => [
        <Panel key="cost" agent={agent}>
          <CostChart rows={agent.rows} linkTo={linkTo} />
        </Panel>,
      ]),
    },
  ];
  return figures.filter(({ children }) => children.length > 0);
}

function tradeoff(agent: AgentRows, linkTo: LinkTo) {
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

function attackCharts(agent: AgentRows, linkTo: LinkTo) {
  const attacks = distinct(agent.rows.flatMap((row) => row.attacks.map(({ attack }) => attack)));
  return attacks
    .filter((attack) => attack !== NO_ATTACK)
    .map((attack) => (
      <Panel key={attack} title={attack} agent={agent}>
        <AttackChart attack={attack} rows={agent.rows} linkTo={linkTo} />
      </Panel>
    ));
}

function ablation(agent: AgentRows, linkTo: LinkTo) {
  if (!agent.rows.some((row) => row.ablated)) return [];
  return [
    <Panel key="ablation" agent={agent}>
      <AblationChart rows={agent.rows} linkTo={linkTo} />
    </Panel>,
  ];
}

/** A grid of panels for each agent that has any. Where there are many, all but the first start folded. */
function grids(agents: AgentRows[], panelsOf: (agent: AgentRows) => ReactNode[], className = 'figures') {
  const groups = agents
    .map((agent) => ({ agent, panels: panelsOf(agent) }))
    .filter(({ panels }) => panels.length > 0);
  const fold = groups.length > 1 && groups.flatMap(({ panels }) => panels).length > MAX_UNFOLDED_PANELS;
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
