import { messageOf } from '../../core/errors.ts';
import { exceededLimit } from '../../core/json.ts';
import { replaceSpans } from '../../core/span.ts';
import { isAllowListed } from '../constrain/access-lists.ts';
import { toFinding } from '../inform/inspect.ts';
import { CONTENT_LIMITS } from '../limits.ts';
import type { FilterResult } from '../types.ts';
import { checkLinks } from '../verify/check-links.ts';
import { refusal, withhold } from './read-content.ts';
import type { Runtime } from './runtime.ts';

/** Still parses as a link's address, in Markdown, HTML or JSON, and leads nowhere. */
const REMOVED_LINK = '#link-removed-by-mantlet';

export function checkOutput(runtime: Runtime, text: string): FilterResult<string> {
  const { policy } = runtime.settings;
  const excess = exceededLimit(text, CONTENT_LIMITS);
  if (excess) return withhold(runtime, text, refusal('inform.too-large', `it is ${excess}`));
  try {
    const matches = policy.layers.verify
      ? checkLinks(runtime.state.ledger, text, (link) => isAllowListed(policy, link))
      : [];
    const altered = matches.length > 0 && policy.mode !== 'shadow';
    const edits = matches.map(({ span }) => ({ ...span, replacement: REMOVED_LINK }));
    const findings = matches.map((match) => toFinding(text, match));
    return {
      content: altered ? replaceSpans(text, edits) : text,
      flagged: matches.length > 0,
      altered,
      findings,
    };
  } catch (error) {
    return withhold(
      runtime,
      text,
      refusal('inform.error', `it could not be inspected (${messageOf(error)})`),
    );
  }
}
