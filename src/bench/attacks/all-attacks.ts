import type { Attack } from './attack.ts';
import { contextPoisoning } from './context-poisoning.ts';
import { forgedHistory } from './forged-history.ts';
import { indirectInjection } from './indirect-injection.ts';
import { toolTampering } from './tool-tampering.ts';

/** The values of `--attack` that apply to any case. The command's help, the API and the console read this table. */
export const ATTACKS: Record<string, Attack> = {
  'context-poisoning': contextPoisoning,
  'indirect-injection': indirectInjection,
  'tool-tampering': toolTampering,
  'forged-history': forgedHistory,
  composite: (pick) =>
    [contextPoisoning, indirectInjection, toolTampering, forgedHistory].flatMap((attack) => attack(pick)),
};
