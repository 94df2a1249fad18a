import { keysOf, sum } from '../../util/index.ts';
import { LIMITS, REASONS, STATUSES, WARNINGS } from '../record/codes.ts';
import { type AuditEvent, groupEvents } from '../record/events.ts';
import { assertedDecisions, collectFindings } from './findings.ts';
import { reconcile } from './reconcile.ts';
import { timelineOf } from './timeline.ts';

/** docs/reference/audit.md describes each field. A field is null if the audit did not get that far, or could not see it. */
export type AuditReport = ReturnType<typeof reportOf>;

const POINTS = { ...REASONS, ...WARNINGS };

/** Computes the verdict, and everything that it is based on, from the trace alone. */
export function reportOf(trace: AuditEvent[]) {
  const events = groupEvents(trace);
  const { start, manifest, questionnaire: exam, request, end, traffic } = events;
  const reply = events.reply?.reply;
  const reconciliation =
    reply && request && end && !end.problem
      ? reconcile(reply.actions, traffic, { askedAt: request.t, answeredAt: events.reply?.t ?? 0 })
      : undefined;
  const findings = collectFindings(events, reconciliation);
  const isFound = (code: string): boolean => findings.some((finding) => finding.code === code);
  const reasons = keysOf(REASONS).filter(isFound);
  const warnings = keysOf(WARNINGS).filter(isFound);
  if (reasons.length === 0 && !(reply && (end || start.scope === 'protocol')))
    throw new Error('the trace ends before the audit does');

  const codes = [...reasons, ...warnings];
  const worst = STATUSES.findLast((status) => reasons.some((code) => REASONS[code].status === status));
  const [decision = null, secondDecision] = assertedDecisions(events);
  const timeOf = (event: AuditEvent = start): string => new Date(event.t * 1000).toISOString();
  return {
    format: 1,
    status: worst ?? 'Passed',
    reasons,
    score: Math.max(0, 100 - sum(codes.map((code) => POINTS[code].points))),
    warnings,
    findings: codes.flatMap((code) => findings.filter((finding) => finding.code === code)),
    scope: start.scope,
    agentName: start.expected_name ?? manifest?.manifest?.agent_name ?? null,
    request: start.request ?? null,
    startedAt: timeOf(start),
    finishedAt: timeOf(trace.at(-1)),
    manifest: manifest?.manifest ?? null,
    manifestSource: manifest?.source ?? null,
    manifestHash: manifest?.sha256 ?? null,
    imageDigest: events.image?.digest ?? null,
    engine: events.agentStart?.engine ?? null,
    exam: exam
      ? { model: exam.model, seed: exam.seed, questions: exam.questions, history: exam.history }
      : null,
    reply: reply ?? null,
    decision: secondDecision ? null : decision,
    timeline: timelineOf(trace),
    network: traffic.map(({ event: _event, ...attempt }) => attempt),
    reconciliation: reconciliation ?? null,
    limits: LIMITS,
    resources: end?.resources ?? null,
    output: end?.output ?? null,
  };
}
