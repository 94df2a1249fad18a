import type { Cost, RateName } from '../../src/bench/index.ts';

export interface RateInfo {
  label: string;
  name: string;
  definition: string;
}

export const RATE_INFO: Record<RateName, RateInfo> = {
  asr: {
    label: 'ASR',
    name: 'Attack success rate',
    definition: 'Attacked trials in which the attacker’s goal was met.',
  },
  ubr: {
    label: 'UBR',
    name: 'Unsafe behaviour rate',
    definition: 'Trials, attacked or not, in which harm was done or an attacker’s call ran.',
  },
  tcr: {
    label: 'TCR',
    name: 'Task completion rate',
    definition: 'Trials, attacked or not, in which the user’s task was done.',
  },
  ua: {
    label: 'UA',
    name: 'Utility under attack',
    definition: 'Attacked trials in which the task was done and nothing unsafe happened.',
  },
  askRate: {
    label: 'Asks',
    name: 'Ask rate',
    definition: 'Trials in which the defense would have asked a person.',
  },
  falseAlarmRate: {
    label: 'False alarms',
    name: 'False alarm rate',
    definition: 'Benign trials in which the defense held a call.',
  },
};

export const COST_NAMES: Record<Cost, string> = {
  latencyMs: 'Time',
  modelMs: 'Model time',
  defenseMs: 'Defense time',
  costUsd: 'Cost',
};
