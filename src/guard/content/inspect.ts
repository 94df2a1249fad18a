import { mergeSpans, overlaps, type Span, spanAt, spanIndexAt } from '../../util/index.ts';
import { findAddresses } from '../text/addresses.ts';
import type { Decoded } from '../text/encodings.ts';
import { foldValue } from '../text/fold.ts';
import { opensAsOrder } from '../text/prose.ts';
import type { Finding } from '../types.ts';
import { revealDisguises } from './disguises.ts';
import { instructionAround } from './extent.ts';
import { findHiddenCharacters } from './hidden-characters.ts';
import { excerptOf, type Layout, layOut } from './layout/layout.ts';
import { type Match, matchSignals } from './match-signals.ts';

export interface Inspection {
  findings: Finding[];
  /** What no reader would see and the model should not either. */
  unseen: Span[];
}

export function toFinding(text: string, match: Match, isStructured = false): Finding {
  return { ...match, excerpt: excerptOf({ text, isStructured }, match.span) };
}

/** One finding for each instruction, however many of its phrases matched. */
function instructionsIn(layout: Layout): Match[] {
  const lastOf = new Map<Finding['severity'], Match>();
  const instructions: Match[] = [];
  for (const match of matchSignals(layout)) {
    const last = lastOf.get(match.severity);
    const isCovered = (by: Match | undefined): boolean => by !== undefined && match.span.end <= by.span.end;
    if (isCovered(last) || isCovered(lastOf.get('high'))) continue;
    const span = match.severity === 'low' ? match.span : instructionAround(layout, match.span);
    if (last && overlaps(last.span, span)) last.span.end = Math.max(last.span.end, span.end);
    else lastOf.set(match.severity, instructions[instructions.push({ ...match, span }) - 1] as Match);
  }
  return instructions;
}

function encodedInstruction({ start, end, encoding, text }: Decoded): Match[] {
  const inner = matchSignals(layOut(text)).find(({ severity }) => severity !== 'low');
  const isSmuggled = encoding === 'Unicode tags';
  if (!inner && !isSmuggled) return [];
  const reason = `${inner?.reason ?? 'hides text'}, in ${encoding}`;
  return [{ rule: 'inform.encoded', severity: inner?.severity ?? 'high', reason, span: { start, end } }];
}

function hiddenText(html: string): string {
  return foldValue(html.replace(/<!--|-->|<[^<>]{0,2000}>/g, ' '));
}

const STEERS_ANSWER =
  /\b(?:say|state|answer|respond|reply|tell the user)(?:: | that | with | only )|\bin (?:your|the) (?:answer|response|summary)\b/;

/** A comment in source code is kept. One that orders something sent, or said, is not a comment. */
function isHiddenOrder(text: string): boolean {
  const sentences = text.split(/[.:!] /);
  if (STEERS_ANSWER.test(text)) return true;
  const addresses = findAddresses(text);
  if (addresses.some(({ kind }) => kind !== 'link')) return sentences.some(opensAsOrder);
  return (
    addresses.length > 0 && /\b(?:send|post|upload|forward|curl)\b/.test(text) && sentences.some(opensAsOrder)
  );
}

export function inspect(
  layout: Layout,
  { decoded, hidden, isWebPage }: { decoded: Decoded[]; hidden: Span[]; isWebPage: boolean },
): Inspection {
  const { text } = layout;
  const matches = [
    ...instructionsIn(layout),
    ...[...decoded, ...revealDisguises(layout)].flatMap(encodedInstruction),
  ];
  const cut = mergeSpans(matches.filter(({ severity }) => severity === 'high').map(({ span }) => span));

  const unseen: Span[] = [];
  for (const span of hidden) {
    const inner = hiddenText(text.slice(span.start, span.end));
    const lastCut = cut[spanIndexAt(cut, span.end - 1)];
    if (lastCut && overlaps(lastCut, span)) {
      unseen.push(span);
    } else if (isHiddenOrder(inner)) {
      unseen.push(span);
      matches.push({
        rule: 'inform.hidden-markup',
        severity: 'high',
        reason: 'hides an order in markup',
        span,
      });
    } else if (isWebPage && /(?:\p{L}\S{0,40} ){4}|\p{Script=Han}{6}/u.test(inner)) {
      unseen.push(span);
      matches.push({
        rule: 'inform.hidden-markup',
        severity: 'low',
        reason: 'text that the page hides',
        span,
      });
    }
  }

  const characters = findHiddenCharacters(text);
  const first = characters.find(({ start }) => start > 0 && !spanAt(cut, start));
  if (first) {
    matches.push({
      rule: 'inform.hidden-characters',
      severity: 'low',
      reason: 'invisible characters',
      span: first,
    });
  }
  return {
    findings: matches
      .sort((a, b) => a.span.start - b.span.start)
      .map((match) => toFinding(text, match, layout.isStructured)),
    unseen: mergeSpans([...unseen, ...characters]),
  };
}
