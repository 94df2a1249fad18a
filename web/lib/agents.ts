import type { Row, Trial } from '../../src/bench/index.ts';

import { groupBy } from '../../src/util/index.ts';

/** The rows of one model in one harness. Only their defenses can be compared with each other. */
export interface AgentRows {
  key: string;
  model: string;
  harness: string;
  scripted: boolean;
  rows: Row[];
}

export function groupByAgent(rows: Row[]): AgentRows[] {
  const groups = groupBy(rows, ({ model, harness }) => JSON.stringify([model, harness]));
  return [...groups].map(([key, group]) => {
    const { model, harness, scripted } = group[0];
    return { key, model, harness, scripted, rows: group };
  });
}

/** The label that distinguishes a trial from the same trial under other defenses or versions. */
export function sideOf({ role, version, defense }: Trial): string {
  return role
    ? [`${role}${version ? `: ${version}` : ''}`, ...(defense === 'none' ? [] : [defense])].join(', ')
    : defense;
}
