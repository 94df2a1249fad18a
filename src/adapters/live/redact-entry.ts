import { exceededLimit, parseJson } from '../../core/json.ts';
import type { Finding } from '../../guard/types.ts';
import type { Entry, RecordedDecision } from './records.ts';
import { MAY_NAME_A_SECRET, type Mask } from './redact.ts';

/** The arguments go first, since they can reveal a secret that the reason quotes. */
export function redactCall<Call extends { args: unknown; decision: RecordedDecision }>(
  { text, json }: Mask,
  call: Call,
): Call {
  const args = json(call.args);
  const { reason, objections, evidence, rollback, exceptions } = call.decision;
  const quoted = {
    reason: text(reason),
    evidence: json(evidence),
    ...(objections && { objections: objections.map((each) => ({ ...each, reason: text(each.reason) })) }),
    ...(rollback && { rollback: json(rollback) }),
    ...(exceptions && { exceptions: json(exceptions) }),
  };
  return { ...call, args, decision: { ...call.decision, ...quoted } };
}

/** A result is often JSON, whose keys say what is secret. One with no secret keeps its bytes. */
function redactContent({ text, json }: Mask, content: string): string {
  const parsed = /^\s*[[{]/.test(content) && MAY_NAME_A_SECRET.test(content) ? parseJson(content) : undefined;
  if (!parsed?.ok || exceededLimit(parsed.value, { characters: Number.POSITIVE_INFINITY, depth: 200 }))
    return text(content);
  const redacted = JSON.stringify(json(parsed.value));
  return text(redacted === JSON.stringify(parsed.value) ? content : redacted);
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
    case 'content': {
      const redacted = redactContent(redactor, entry.text);
      const seen = entry.seen && redactContent(redactor, entry.seen);
      return { ...entry, text: redacted, seen, findings: quoted(entry.findings) };
    }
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
      return entry;
  }
}
