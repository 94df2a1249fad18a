import type { Row, Trial } from '../../src/bench/index.ts';

/** One model in one harness. Defenses can be compared only within one. */
export interface Agent {
  key: string;
  model: string;
  harness: string;
  scripted: boolean;
  rows: Row[];
}

export function groupByAgent(rows: Row[]): Agent[] {
  const agents = new Map<string, Agent>();
  for (const row of rows) {
    const { model, harness, scripted } = row;
    const key = JSON.stringify([model, harness]);
    const agent = agents.get(key) ?? { key, model, harness, scripted, rows: [] };
    agent.rows.push(row);
    agents.set(key, agent);
  }
  return [...agents.values()];
}

/** What tells a trial from the others of the same play. */
export function sideOf({ role, version, defense }: Trial): string {
  return role
    ? [`${role}${version ? `: ${version}` : ''}`, ...(defense === 'none' ? [] : [defense])].join(', ')
    : defense;
}
