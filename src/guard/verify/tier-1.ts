import type { Objection } from '../objection.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import { firstOutsider, isLocalEdit } from '../provenance/unseen-task.ts';
import { dangerousCommand } from './dangerous-command.ts';
import { dataLeak } from './data-leak.ts';
import { injectedInstruction } from './injected-instruction.ts';
import { payload } from './payload.ts';
import { targets } from './targets.ts';
import { unrequestedAction } from './unrequested-action.ts';
import { orderedEdit, unseenTask } from './unseen-task.ts';

type Rule = (inquiry: Inquiry) => Objection[];

/** In the order in which their objections best explain a held call. */
const RULES = [injectedInstruction, targets, dataLeak, dangerousCommand, unrequestedAction, payload];

/** While nobody else has spoken, a target that is found nowhere can only be the user's. */
const foundTargets: Rule = (inquiry) =>
  targets(inquiry).filter(({ rule }) => rule !== 'verify.unknown-target');

function rulesWithoutTask(inquiry: Inquiry): Rule[] {
  if (!firstOutsider(inquiry.ledger)) return RULES.map((rule) => (rule === targets ? foundTargets : rule));
  if (isLocalEdit(inquiry, inquiry.traces)) return [injectedInstruction, orderedEdit, dataLeak];
  return RULES.map((rule) => (rule === unrequestedAction && !inquiry.isAsked ? unseenTask : rule));
}

/** Tier 1: rules and provenance. It needs no model, and runs whatever the minimum tier. */
export function checkProvenance(inquiry: Inquiry): Objection[] {
  if (inquiry.tier === 'read_only') return [];
  return (inquiry.ledger.isTaskUnseen ? rulesWithoutTask(inquiry) : RULES).flatMap((rule) => rule(inquiry));
}
