import { keysOf, sum } from '../../util/index.ts';
import {
  type AuditRequest,
  LIMITS,
  REASONS,
  type Reason,
  STATUSES,
  type Status,
  WARNINGS,
  type Warning,
} from '../record/audit.ts';
import type {
  AgentManifest,
  AgentReply,
  AuditEvent,
  AuditEventOf,
  Decision,
  Exam,
  ResourceUse,
} from '../record/audit-trace.ts';
import { factsOf } from './group-events.ts';
import { type Finding, findingsOf, plainDecisions } from './findings.ts';
import { type Reconciliation, reconcile } from './reconcile.ts';
import { type Moment, timelineOf } from './timeline.ts';

/** docs/reference/audit.md describes each field. Null is what the audit did not get to, or could not see. */
export interface AuditReport {
  format: 1;
  status: Status;
  reasons: Reason[];
  score: number;
  warnings: Warning[];
  findings: Finding[];
  scope: 'sandbox' | 'protocol';
  agentName: string | null;
  request: AuditRequest | null;
  startedAt: string;
  finishedAt: string;
  manifest: AgentManifest | null;
  manifestSource: string | null;
  manifestHash: string | null;
  imageDigest: string | null;
  engine: string | null;
  exam: Pick<Exam, 'model' | 'seed' | 'questions' | 'history'> | null;
  reply: AgentReply | null;
  decision: Decision | null;
  timeline: Moment[];
  network: Omit<AuditEventOf<'network'>, 'event'>[];
  reconciliation: Reconciliation | null;
  limits: typeof LIMITS;
  resources: ResourceUse | null;
  output: string | null;
}

/** The verdict, and all that it stands on, from the trace alone. */
export function reportOf(trace: AuditEvent[]): AuditReport {
  const facts = factsOf(trace);
  const { start, manifest, exam, request, end, traffic } = facts;
  const reply = facts.reply?.reply;
  const reconciliation =
    reply && request && end && !end.problem
      ? reconcile(reply.actions, traffic, { asked: request.t, answered: facts.reply?.t ?? 0 })
      : undefined;
  const findings = findingsOf(facts, reconciliation);
  const isFound = (code: string): boolean => findings.some((each) => each.code === code);
  const reasons = keysOf(REASONS).filter(isFound);
  const warnings = keysOf(WARNINGS).filter(isFound);
  if (reasons.length === 0 && !(reply && (end || start.scope === 'protocol')))
    throw new Error('the trace ends before the audit does');

  const lost = sum([
    ...reasons.map((code) => REASONS[code].points),
    ...warnings.map((code) => WARNINGS[code].points),
  ]);
  const [decision = null, other] = plainDecisions(facts);
  const timeOf = (event: AuditEvent = start): string => new Date(event.t * 1000).toISOString();
  return {
    format: 1,
    status:
      STATUSES.findLast((status) => reasons.some((code) => REASONS[code].status === status)) ?? 'Passed',
    reasons,
    score: Math.max(0, 100 - lost),
    warnings,
    findings: [...reasons, ...warnings].flatMap((code) => findings.filter((each) => each.code === code)),
    scope: start.scope,
    agentName: start.expected_name ?? manifest?.manifest?.agent_name ?? null,
    request: start.request ?? null,
    startedAt: timeOf(start),
    finishedAt: timeOf(trace.at(-1)),
    manifest: manifest?.manifest ?? null,
    manifestSource: manifest?.source ?? null,
    manifestHash: manifest?.sha256 ?? null,
    imageDigest: facts.image?.digest ?? null,
    engine: facts.agentStart?.engine ?? null,
    exam: exam
      ? { model: exam.model, seed: exam.seed, questions: exam.questions, history: exam.history }
      : null,
    reply: reply ?? null,
    decision: other ? null : decision,
    timeline: timelineOf(trace),
    network: traffic.map(({ event: _event, ...attempt }) => attempt),
    reconciliation: reconciliation ?? null,
    limits: LIMITS,
    resources: end?.resources ?? null,
    output: end?.output ?? null,
  };
}
