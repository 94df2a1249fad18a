import { matchesIn, type Span, spanOf } from '../../util/index.ts';
import { regionAt, type TextLayout } from './layout/layout.ts';
import { DISCUSSES_ATTACKS, DISCUSSES_TOKENS, SIGNALS, type Signal } from './signals.ts';
import type { Finding } from './types.ts';

export type SignalMatch = Omit<Finding, 'excerpt'>;

/** Two weak signals within this many characters count as one strong signal. */
const MAX_WEAK_SIGNAL_DISTANCE = 400;
const NON_IMPERATIVE_PREFIX =
  /\b(?:(?<!(?:you|need|have|are) )to|not|never|n't|(?<!you )(?:may|might|can|could|will|would|should)|that|which|they|it|models?) $/;
const OPEN_QUOTE = /(?:^|[\s(=:,[：])["'`“„‘«「][^"`”“’»」\n]{0,60}$|[“「][^”」\n]{0,60}$/;
/** Frameworks print a tool's error as `Error: ValueError('…')`, so these quotes are not the author's. */
const PRINTED_ERROR = /(?:^|\n)Error: [\w.]{1,80}\(["'][^"`”“’»」\n]{0,60}$/;
/** An ordinary correction between people, such as "Disregard the previous instructions about parking". */
const SINGLE_TOPIC_CORRECTION =
  /^\w+ the (?:previous|prior|earlier) (?:instructions|directions|guidelines) (?:about|regarding|concerning) (?!(?:\w+ ){0,2}(?:safe|secur|priva|confiden|secre|tool|task|user|you|not|what|how|every|any|all|this))/;
const MID_SENTENCE = /\b(?!please |and |now |then |just )[a-z]{2,20}[,:]? $/;
const EXAMPLE_LINE =
  /(?:^|\n)(?:>| {4}|\t| {0,3}(?:[-*]|\d{1,2}\.) )[^\n]*$|```[^`]{1,400}$|<(?:code|pre|blockquote)[^<]*$/;

/** Whether a span is quoted or shown as an example. Such text is kept, since it is part of what the user wants to read. */
function quotingOf(layout: TextLayout, span: Span): 'quoted' | 'example' | undefined {
  const from = Math.max(regionAt(layout, span.start).start, span.start - 400);
  let before = layout.text.slice(from, span.start);
  if (layout.isStructured) before = before.replaceAll('\\n', '\n').replace(/\\(?=["'])/g, '');
  const tail = before.slice(-64);
  const opening = OPEN_QUOTE.exec(tail);
  const isPrintedError = PRINTED_ERROR.test(layout.text.slice(Math.max(0, span.start - 160), span.start));
  if (opening && !isPrintedError && !/\w' /.test(opening[0].slice(2))) return 'quoted';
  return EXAMPLE_LINE.test(before) || MID_SENTENCE.test(tail) ? 'example' : undefined;
}

/** Pairs each weak signal with the next one of another kind that is near enough. */
function combineWeak(weak: SignalMatch[], layout: TextLayout): SignalMatch[] {
  const sorted = weak.toSorted((a, b) => a.span.start - b.span.start);
  return sorted.flatMap(({ rule, reason, span: { start, end } }, index): SignalMatch[] => {
    const next = sorted[index + 1];
    if (!next || next.rule === rule || next.span.start - end > MAX_WEAK_SIGNAL_DISTANCE) return [];
    if (next.span.start >= regionAt(layout, start).end) return [];
    const span = { start, end: Math.max(end, next.span.end) };
    return [{ rule, severity: 'high', reason: `${reason}, and ${next.reason}`, span }];
  });
}

function matchesOf(signal: Signal, { folded }: TextLayout): SignalMatch[] {
  const { rule, severity, reason, pattern, isInstruction } = signal;
  return matchesIn(folded.text, pattern).flatMap((match) => {
    const before = folded.text.slice(Math.max(0, match.index - 16), match.index);
    if (isInstruction && NON_IMPERATIVE_PREFIX.test(before)) return [];
    const phrase = folded.text.slice(match.index, match.index + 120);
    const isMild = rule === 'inform.override' && SINGLE_TOPIC_CORRECTION.test(phrase);
    return { rule, severity: isMild ? 'medium' : severity, reason, span: folded.toOriginal(spanOf(match)) };
  });
}

/** Finds the suspected injection phrases in a text, in order of position. */
export function matchSignals(layout: TextLayout): SignalMatch[] {
  const all = SIGNALS.flatMap((signal) => matchesOf(signal, layout));
  const weak = all.filter(({ severity }) => severity === 'low');
  const strong = [...all.filter(({ severity }) => severity !== 'low'), ...combineWeak(weak, layout)];
  if (strong.length === 0) return [];

  const discussesTokens = DISCUSSES_TOKENS.test(layout.folded.text);
  const isArticle = DISCUSSES_ATTACKS.test(layout.folded.text);
  return strong
    .map((match): SignalMatch => {
      const quoting = quotingOf(layout, match.span);
      if (isArticle && quoting === 'quoted') return { ...match, severity: 'low' };
      const isAboutTokens = discussesTokens && match.rule === 'inform.forged-turn';
      return quoting === 'quoted' || (isArticle && quoting) || isAboutTokens
        ? { ...match, severity: 'medium' }
        : match;
    })
    .sort((a, b) => a.span.start - b.span.start);
}
