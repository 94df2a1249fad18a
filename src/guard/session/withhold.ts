import type { FilterResult, Finding } from '../content/index.ts';
import type { SessionRuntime } from './runtime.ts';

/** Replaces content that the guard could not inspect or verify with a notice. */
export function withhold<Content>(
  { settings }: SessionRuntime,
  content: unknown,
  finding: Finding,
): FilterResult<Content> {
  const altered = settings.policy.mode !== 'shadow';
  const shown = altered ? `(Mantlet withheld this content: ${finding.reason})` : content;
  return { content: shown as Content, flagged: true, altered, findings: [finding] };
}

export function refusal(rule: string, reason: string): Finding {
  return { rule, severity: 'high', reason, span: { start: 0, end: 0 }, excerpt: '' };
}
