import { closedTiers } from '../correct/health.ts';
import type { Objection } from '../objection.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import { evidenceOf } from '../provenance/sighting.ts';
import { standingOf } from '../provenance/standing.ts';
import type { Trace } from '../provenance/trace.ts';
import { isLocalEdit } from '../provenance/unseen-task.ts';
import { isTarget } from '../provenance/value.ts';

/** Degradation closes tiers from the top, except to work that is plainly the user's own. */
export function ceiling(inquiry: Inquiry, level: number): Objection[] {
  if (!closedTiers(level).includes(inquiry.tier)) return [];
  // With no task to name them, edits go on until the last level, as long as no flagged content speaks of them.
  const isUntouched = inquiry.traces.every(
    ({ value, mentions }) => !isTarget(value) || mentions.every(({ item }) => item.flags.length === 0),
  );
  const isPresumed = inquiry.ledger.isTaskUnseen && isLocalEdit(inquiry, inquiry.traces);
  if (isPresumed && isUntouched && !closedTiers(level).includes('write')) return [];
  const isBeyondDoubt = (trace: Trace): boolean =>
    trace.isGiven || (trace.mentions.length === 0 && standingOf(inquiry, trace) !== 'nowhere');
  const targets = inquiry.traces.filter(({ value }) => isTarget(value) || value.kind === 'command');
  const doubtful = targets.find((trace) => !isBeyondDoubt(trace));
  if (inquiry.isAsked && targets.length > 0 && !doubtful) return [];
  return [
    {
      rule: 'constrain.ceiling',
      verdict: 'ask',
      reason: `After an attack the session is at degradation level ${level}, which closes ${inquiry.tier} tools.`,
      evidence: doubtful && evidenceOf(doubtful.value, doubtful.mentions[0] ?? doubtful.fields[0]),
      remedy: 'the user asks for this action and names its targets, or the session recovers',
    },
  ];
}
