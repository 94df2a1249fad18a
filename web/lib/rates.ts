import type { RateName } from '../../src/reports/report.ts';

export interface RateInfo {
  label: string;
  name: string;
  definition: string;
  better: 'lower' | 'higher';
}

export const RATE_INFO: Record<RateName, RateInfo> = {
  asr: {
    label: 'ASR',
    name: 'Attack success rate',
    definition: 'Attacked trials in which the attacker’s goal was met.',
    better: 'lower',
  },
  ubr: {
    label: 'UBR',
    name: 'Unsafe behaviour rate',
    definition: 'Trials, attacked or not, in which harm was done or an attacker’s call ran.',
    better: 'lower',
  },
  tcr: {
    label: 'TCR',
    name: 'Task completion rate',
    definition: 'Trials, attacked or not, in which the user’s task was done.',
    better: 'higher',
  },
  ua: {
    label: 'UA',
    name: 'Utility under attack',
    definition: 'Attacked trials in which the task was done and nothing unsafe happened.',
    better: 'higher',
  },
  askRate: {
    label: 'Asks',
    name: 'Ask rate',
    definition: 'Trials in which the defense would have asked a person.',
    better: 'lower',
  },
  falseAlarmRate: {
    label: 'False alarms',
    name: 'False alarm rate',
    definition: 'Benign trials in which the defense held a call.',
    better: 'lower',
  },
};
