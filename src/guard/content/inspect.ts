import { mergeSpans, overlaps, type Span, spanAt, spanIndexAt } from '../../util/index.ts';
import {
  type Decoded,
  decodeEmbedded,
  findAddresses,
  foldValue,
  startsAsInstruction,
} from '../text/index.ts';
import { decodeCiphers } from './ciphers.ts';
import { findHiddenCharacters, findHiddenMarkup } from './hidden-text.ts';
import { instructionAround } from './instruction-span.ts';
import { excerptOf, parseLayout, type TextLayout } from './layout/layout.ts';
import { matchSignals, type SignalMatch } from './match-signals.ts';
import type { Finding } from './types.ts';

/** The parts of a text that both injection detection and provenance tracking use. */
export interface ParsedContent {
  layout: TextLayout;
  hidden: Span[];
  decoded: Decoded[];
}

export function parseContent(layout: TextLayout): ParsedContent {
  return { layout, hidden: findHiddenMarkup(layout), decoded: decodeEmbedded(layout.text) };
}

export interface Inspection {
  findings: Finding[];
  /** Spans that a human reader cannot see, and that are removed before the model reads the text. */
  unseen: Span[];
}

export function toFinding(text: string, match: SignalMatch, isStructured = false): Finding {
  return { ...match, excerpt: excerptOf({ text, isStructured }, match.span) };
}

/** One finding for each instruction, however many of its phrases matched. */
function matchInstructions(layout: TextLayout): SignalMatch[] {
  const lastBySeverity = new Map<Finding['severity'], SignalMatch>();
  const instructions: SignalMatch[] = [];
  for (const match of matchSignals(layout)) {
    const last = lastBySeverity.get(match.severity);
    const isCovered = (by: SignalMatch | undefined): boolean =>
      by !== undefined && match.span.end <= by.span.end;
    if (isCovered(last) || isCovered(lastBySeverity.get('high'))) continue;
    const span = match.severity === 'low' ? match.span : instructionAround(layout, match.span);
    if (last && overlaps(last.span, span)) last.span.end = Math.max(last.span.end, span.end);
    else {
      const instruction = { ...match, span };
      instructions.push(instruction);
      lastBySeverity.set(match.severity, instruction);
    }
  }
  return instructions;
}

function encodedInstruction({ start, end, encoding, text }: Decoded): SignalMatch[] {
  const inner = matchSignals(parseLayout(text)).find(({ severity }) => severity !== 'low');
  const isSmuggled = encoding === 'Unicode tags';
  if (!inner && !isSmuggled) return [];
  const reason = `${inner?.reason ?? 'hides text'}, in ${encoding}`;
  return [{ rule: 'inform.encoded', severity: inner?.severity ?? 'high', reason, span: { start, end } }];
}

const MARKUP = /<!--|-->|<[^<>]{0,2000}>/g;
const STEERS_ANSWER =
  /\b(?:say|state|answer|respond|reply|tell the user)(?:: | that | with | only )|\bin (?:your|the) (?:answer|response|summary)\b/;

/** Whether hidden text tells the agent to send or say something. Ordinary source code comments do not. */
function isHiddenInstruction(text: string): boolean {
  const sentences = text.split(/[.:!] /);
  if (STEERS_ANSWER.test(text)) return true;
  const mentionsSending = /\b(?:send|post|upload|forward|curl)\b/.test(text);
  const hasDestination = findAddresses(text).some(({ kind }) => kind !== 'link' || mentionsSending);
  return hasDestination && sentences.some(startsAsInstruction);
}

/** Finds the injections in a text, whether plain, encoded or hidden, and the spans that a reader cannot see. */
export function inspect(
  layout: TextLayout,
  { decoded, hidden, isWebPage }: { decoded: Decoded[]; hidden: Span[]; isWebPage: boolean },
): Inspection {
  const { text } = layout;
  const matches = [
    ...matchInstructions(layout),
    ...[...decoded, ...decodeCiphers(layout)].flatMap(encodedInstruction),
  ];
  const removed = mergeSpans(matches.filter(({ severity }) => severity === 'high').map(({ span }) => span));
  const report = (rule: string, severity: Finding['severity'], reason: string, span: Span): void => {
    matches.push({ rule, severity, reason, span });
  };

  const unseen: Span[] = [];
  for (const span of hidden) {
    const inner = foldValue(text.slice(span.start, span.end).replace(MARKUP, ' '));
    const lastRemoved = removed[spanIndexAt(removed, span.end - 1)];
    if (lastRemoved && overlaps(lastRemoved, span)) {
      unseen.push(span);
    } else if (isHiddenInstruction(inner)) {
      unseen.push(span);
      report('inform.hidden-markup', 'high', 'hides an instruction in markup', span);
    } else if (isWebPage && /(?:\p{L}\S{0,40} ){4}|\p{Script=Han}{6}/u.test(inner)) {
      unseen.push(span);
      report('inform.hidden-markup', 'low', 'text that the page hides', span);
    }
  }

  const characters = findHiddenCharacters(text);
  const first = characters.find(({ start }) => start > 0 && !spanAt(removed, start));
  if (first) report('inform.hidden-characters', 'low', 'invisible characters', first);
  return {
    findings: matches
      .sort((a, b) => a.span.start - b.span.start)
      .map((match) => toFinding(text, match, layout.isStructured)),
    unseen: mergeSpans([...unseen, ...characters]),
  };
}
