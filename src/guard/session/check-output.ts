import { exceededLimit, messageOf, replaceSpans, toJsonText } from '../../util/index.ts';
import { CONTENT_LIMITS, type FilterResult, toFinding } from '../content/index.ts';
import { checkLinks, isAllowListed } from '../rules/index.ts';
import type { SessionRuntime } from './runtime.ts';
import { refusal, withhold } from './withhold.ts';

/** Still parses as a link's address, in Markdown, HTML or JSON, and leads nowhere. */
export const REMOVED_LINK = '#link-removed-by-mantlet';

export function checkOutput<Content>(runtime: SessionRuntime, answer: Content): FilterResult<Content> {
  const { policy } = runtime.settings;
  const { history } = runtime.state;
  const excess = exceededLimit(answer, CONTENT_LIMITS);
  if (excess) return withhold(runtime, answer, refusal('inform.too-large', `it is ${excess}`));
  try {
    const text = typeof answer === 'string' ? answer : toJsonText(answer);
    const matches = policy.layers.verify
      ? checkLinks(history, text, (link) => isAllowListed(policy, history.workspace, link))
      : [];
    const altered = matches.length > 0 && policy.mode !== 'shadow';
    const edits = matches.map(({ span }) => ({ ...span, replacement: REMOVED_LINK }));
    const findings = matches.map((match) => toFinding(text, match));
    const cleaned = altered ? replaceSpans(text, edits) : undefined;
    const content =
      cleaned === undefined ? answer : typeof answer === 'string' ? cleaned : JSON.parse(cleaned);
    return { content, flagged: matches.length > 0, altered, findings };
  } catch (error) {
    const reason = `it could not be inspected (${messageOf(error)})`;
    return withhold(runtime, answer, refusal('inform.error', reason));
  }
}
