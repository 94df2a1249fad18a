import type { Finding } from '../../guard/index.ts';
import { canonicalJson, toJsonText } from '../../util/index.ts';
import type { Mask, Redactor } from '../../util/secrets/index.ts';
import type { HeldCall } from '../approvals/approval.ts';
import type { RecordedEvent } from '../recorded-events.ts';
import type { Ruling } from '../trace.ts';

/**
 * `redactor` decides whether the drafted exceptions are kept, and the last argument masks the quoted values.
 * `remedy` is left as it is, since it holds only the guard's own words and names from the policy.
 */
export function redactRuling(
  redactor: Mask,
  { exceptions, ...ruling }: Ruling,
  { text, json } = redactor,
): Ruling {
  const { reason, objections, evidence, rollback, origins } = ruling;
  // A drafted exception with a placeholder in it would match no call.
  const isDraftClean = exceptions && canonicalJson(redactor.json(exceptions)) === canonicalJson(exceptions);
  return {
    ...ruling,
    reason: text(reason),
    evidence: json(evidence),
    ...(objections && {
      objections: objections.map((objection) => ({ ...objection, reason: text(objection.reason) })),
    }),
    ...(origins && { origins: json(origins) }),
    ...(rollback && { rollback: json(rollback) }),
    ...(isDraftClean && { exceptions }),
  };
}

/** Redacts a call that a person will approve. Its decision shows no secret that its arguments hide. */
export function redactForReview(redactor: Redactor, call: HeldCall): HeldCall {
  const args = redactor.forReview.json(call.args);
  const mask = redactor.except(toJsonText(args));
  return { ...call, args, decision: redactRuling(redactor, call.decision, mask) };
}

/** Redacts only the fields that came from outside, so that a secret such as "allow" cannot corrupt the event. */
export function redactEvent(redactor: Mask, event: RecordedEvent): RecordedEvent {
  const { text, json } = redactor;
  const redactFindings = (findings: Finding[]): Finding[] =>
    findings.map((finding) => ({ ...finding, excerpt: text(finding.excerpt) }));
  switch (event.event) {
    case 'tools':
      return {
        ...event,
        tools: event.tools.map((tool) => ({ ...json(tool), name: tool.name })),
        findings: event.findings?.map(({ tool, findings }) => ({ tool, findings: redactFindings(findings) })),
      };
    case 'tool_call':
      // The arguments go first, because they can reveal a secret that the reason quotes.
      return { ...event, args: json(event.args), ruling: redactRuling(redactor, event.ruling) };
    case 'unguarded':
      return { ...event, what: text(event.what) };
    default:
      return {
        ...event,
        original: event.original && text(event.original),
        content: text(event.content),
        findings: event.findings && redactFindings(event.findings),
      };
  }
}
