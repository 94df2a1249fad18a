import {
  abbreviate,
  exceededLimit,
  messageOf,
  type Span,
  spanIndexAt,
  toJsonText,
} from '../../util/index.ts';
import {
  CONTENT_LIMITS,
  type FilterResult,
  type Finding,
  findUntrustedParts,
  type Inspection,
  inspect,
  type ParsedContent,
  parseContent,
  parseLayout,
  removeInjections,
  runClassifier,
} from '../content/index.ts';
import type { EventOfType } from './events.ts';
import type { SessionRuntime } from './runtime.ts';
import type { InspectedText } from './settings.ts';
import { callFor } from './state.ts';
import { refusal, withhold } from './withhold.ts';

interface ContentInput<Content = unknown> {
  origin: EventOfType<'content'>['origin'];
  content: Content;
  trusted: boolean;
  /** False for content that is only passing through, and that the agent has not read here. */
  keep?: boolean;
}

/** The findings to report, and what may be cut from the text. */
type Detection = [findings: Finding[], cuttable: Inspection];

function within(parts: Span[], span: Span): Span[] {
  const part = parts[spanIndexAt(parts, span.end - 1)];
  const overlap = part && { start: Math.max(part.start, span.start), end: Math.min(part.end, span.end) };
  return overlap && overlap.start < overlap.end ? [overlap] : [];
}

/**
 * In a trusted message, only the untrusted parts may be cut. A certain finding in the user's own words is still
 * reported.
 */
function limitToUntrusted({ findings, unseen }: Inspection, text: string, source: string): Detection {
  const parts = findUntrustedParts(text);
  const inside = findings.flatMap((finding) =>
    within(parts, finding.span).map((span) => ({ ...finding, span })),
  );
  const own = findings.filter(
    ({ span, severity }) => severity === 'high' && within(parts, span).length === 0,
  );
  const cuttable = { findings: inside, unseen: unseen.flatMap((span) => within(parts, span)) };
  return [source === 'user' ? [...own, ...inside] : inside, cuttable];
}

async function detect(
  runtime: SessionRuntime,
  reading: ParsedContent,
  { origin, trusted }: ContentInput,
): Promise<Detection> {
  const { policy, classifier, timeout } = runtime.settings;
  const { text } = reading.layout;
  if (!policy.layers.inform) return [[], { findings: [], unseen: [] }];
  const isWebPage =
    origin.source === 'retrieved' || (origin.source === 'tool' && !!callFor(runtime.state, origin)?.link);
  const inspection = inspect(reading.layout, { ...reading, isWebPage });
  if (classifier && (!trusted || findUntrustedParts(text).length > 0)) {
    inspection.findings.push(...(await runClassifier(classifier, text, timeout)));
  }
  return trusted ? limitToUntrusted(inspection, text, origin.source) : [inspection.findings, inspection];
}

async function inspectText(
  runtime: SessionRuntime,
  text: string,
  input: ContentInput,
): Promise<InspectedText> {
  const { memos, policy } = runtime.settings;
  const memo = input.origin.source === 'tool-description' ? memos.descriptions : undefined;
  const known = memo?.get(text);
  if (known) return known;
  const reading = parseContent(parseLayout(text));
  const [findings, cuttable] = await detect(runtime, reading, input);
  const cut =
    policy.mode === 'shadow' ? { text, altered: false } : removeInjections(reading.layout, cuttable);
  const inspected = { reading, findings, cut };
  memo?.set(text, inspected);
  return inspected;
}

function copyOf(findings: Finding[]): Finding[] {
  return findings.map((finding) => ({ ...finding, span: { ...finding.span } }));
}

/** Inspects content, records where it came from, and returns what the model may see of it. */
export async function readContent<Content>(
  runtime: SessionRuntime,
  input: ContentInput<Content>,
): Promise<FilterResult<Content>> {
  const { origin, content, trusted, keep = true } = input;
  const refuse = (rule: string, reason: string): FilterResult<Content> => {
    runtime.record({ type: 'unread', reason });
    return withhold(runtime, content, refusal(rule, reason));
  };
  try {
    const excess = exceededLimit(content, CONTENT_LIMITS);
    if (excess) return refuse('inform.too-large', `it is ${excess}`);
    const text = typeof content === 'string' ? content : toJsonText(content);
    const { reading, findings, cut } = await inspectText(runtime, text, input);
    const shown = cut.text === text ? content : typeof content === 'string' ? cut.text : JSON.parse(cut.text);
    if (keep)
      runtime.record({ type: 'content', origin, text, trusted, findings: copyOf(findings) }, { reading });
    return {
      content: shown,
      flagged: findings.some(({ severity }) => severity !== 'low'),
      altered: cut.altered,
      findings: copyOf(findings),
    };
  } catch (error) {
    return refuse('inform.error', `it could not be inspected (${abbreviate(messageOf(error), 200)})`);
  }
}
