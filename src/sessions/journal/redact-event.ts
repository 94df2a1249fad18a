import type { Finding } from '../../guard/index.ts';
import { canonicalJson, toJsonText } from '../../util/index.ts';
import type { Mask, Redactor } from '../../util/secrets/index.ts';
import type { Entry, RecordedDecision } from '../records.ts';

interface Call {
  args: unknown;
  decision: RecordedDecision;
}

function redactDecision(
  redactor: Mask,
  { exceptions, ...decision }: RecordedDecision,
  { text, json } = redactor,
): RecordedDecision {
  const { reason, objections, evidence, rollback } = decision;
  // A drafted exception with a placeholder in it would match no call.
  const isDraftClean = exceptions && canonicalJson(redactor.json(exceptions)) === canonicalJson(exceptions);
  const quoted = {
    reason: text(reason),
    evidence: json(evidence),
    ...(objections && { objections: objections.map((each) => ({ ...each, reason: text(each.reason) })) }),
    ...(rollback && { rollback: json(rollback) }),
    ...(isDraftClean && { exceptions }),
  };
  return { ...decision, ...quoted };
}

/** The arguments go first, since they can reveal a secret that the reason quotes. */
export function redactCall<Judged extends Call>(redactor: Mask, call: Judged): Judged {
  return { ...call, args: redactor.json(call.args), decision: redactDecision(redactor, call.decision) };
}

/** For a call that a person is to approve. Its decision shows no secret that its arguments hide. */
export function redactForReview<Judged extends Call>(redactor: Redactor, call: Judged): Judged {
  const args = redactor.forReview.json(call.args);
  const mask = redactor.except(toJsonText(args));
  return { ...call, args, decision: redactDecision(redactor, call.decision, mask) };
}

/** Only what came from outside is touched, so that no secret can spoil an entry's own words. */
export function redactEntry(redactor: Mask, entry: Entry): Entry {
  const { text, json } = redactor;
  const quoted = (findings: Finding[]): Finding[] =>
    findings.map((finding) => ({ ...finding, excerpt: text(finding.excerpt) }));
  switch (entry.type) {
    case 'tools':
      return {
        ...entry,
        tools: entry.tools.map((tool) => ({ ...json(tool), name: tool.name })),
        findings: entry.findings?.map((each) => ({ ...each, findings: quoted(each.findings) })),
      };
    case 'content':
      return {
        ...entry,
        text: text(entry.text),
        seen: entry.seen && text(entry.seen),
        findings: quoted(entry.findings),
      };
    case 'call':
      return redactCall(redactor, entry);
    case 'answer':
    case 'reasoning':
      return {
        ...entry,
        text: text(entry.text),
        seen: entry.seen && text(entry.seen),
        findings: entry.findings && quoted(entry.findings),
      };
    case 'unguarded':
      return { ...entry, what: text(entry.what) };
  }
}
