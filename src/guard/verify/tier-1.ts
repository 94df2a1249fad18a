import type { Objection } from '../objection.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import { dangerousCommand } from './dangerous-command.ts';
import { dataLeak } from './data-leak.ts';
import { injectedInstruction } from './injected-instruction.ts';
import { payload } from './payload.ts';
import { targets } from './targets.ts';
import { unrequestedAction } from './unrequested-action.ts';

/** In the order in which their objections best explain a held call. */
const RULES = [injectedInstruction, targets, dataLeak, dangerousCommand, unrequestedAction, payload];

/** Tier 1: rules and provenance. It needs no model, and runs whatever the minimum tier. */
export function checkProvenance(inquiry: Inquiry): Objection[] {
  return inquiry.tier === 'read_only' ? [] : RULES.flatMap((rule) => rule(inquiry));
}
