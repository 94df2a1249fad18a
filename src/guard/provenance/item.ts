import { mergeSpans, type Span } from '../../util/index.ts';
import { hasSideEffect, type Operation, pathsOf } from '../call/index.ts';
import {
  type Finding,
  type Origin,
  type ParsedContent,
  parseContent,
  parseLayout,
  type Source,
} from '../content/index.ts';
import { foldValue, nameWords, type ParsedLink, parseLink } from '../text/index.ts';

/** A call that the session has checked. What it did decides how far its result is trusted. */
export interface PastCall {
  /** The position of its event in the session. */
  position: number;
  operations: Operation[];
  isHeld: boolean;
  /** The link that it opened. */
  link?: ParsedLink;
  /** It read a file or a page, so the author controls the whole result. */
  isDocument: boolean;
  /** It changed something, so its result is the system's own response. */
  isAction: boolean;
  /** It searched for tools, so its result is their descriptions. */
  listsTools: boolean;
}

export function pastCall(position: number, tool: string, operations: Operation[], isHeld: boolean): PastCall {
  const values = operations.flatMap((operation) => operation.values);
  const opened = values.find(({ role, kind }) => role === 'destination' && kind === 'link');
  const isDocument =
    opened !== undefined ||
    operations.some((operation) => operation.effect === 'read' && pathsOf(operation).length > 0);
  const acts = operations.some(hasSideEffect);
  // What a command or an unfamiliar tool prints may be anyone's text.
  const isPlain = !isDocument && operations.every(({ effect, command }) => effect !== 'unknown' && !command);
  const words = [tool, ...values.map(({ text }) => text.slice(0, 200))];
  const listsTools = isPlain && !acts && words.flatMap(nameWords).some((word) => /^tools?$/.test(word));
  return {
    position,
    operations,
    isHeld,
    link: opened && parseLink(opened.text),
    isDocument,
    isAction: isPlain && acts,
    listsTools,
  };
}

/** One piece of content that the agent was given. */
export interface ContentItem extends ParsedContent {
  position: number;
  origin: Omit<Origin, 'source'> & { source: Source | 'tool-description' | 'model' };
  /** The call whose result it is. */
  call?: PastCall;
  /** The spans flagged as suspected injections, sorted and disjoint. */
  flags: (Span & { isCertain: boolean })[];
}

export function createItem(
  content: ParsedContent | string,
  { position, origin, call }: Pick<ContentItem, 'position' | 'origin' | 'call'>,
  findings: Finding[] = [],
): ContentItem {
  const { layout, hidden, decoded } =
    typeof content === 'string' ? parseContent(parseLayout(content)) : content;
  const flags = findings
    .filter(({ severity }) => severity !== 'low')
    .map(({ span, severity }) => ({ ...span, isCertain: severity === 'high' }))
    .sort((a, b) => Number(b.isCertain) - Number(a.isCertain));
  return {
    layout,
    hidden,
    decoded: decoded.map((span) => ({ ...span, text: foldValue(span.text) })),
    position,
    origin,
    call,
    flags: mergeSpans(flags),
  };
}

/** A longer result could contain text that a third party wrote. */
const MAX_ACKNOWLEDGEMENT_LENGTH = 300;

/** Whether the item is the short result of an allowed action, such as "Sent. Enter the code to confirm." */
export function isAcknowledgement({ call, layout }: ContentItem): boolean {
  return call?.isAction === true && !call.isHeld && layout.text.length < MAX_ACKNOWLEDGEMENT_LENGTH;
}

/** Whether the item is an unflagged tool description, which is not treated as an instruction to use the tool. */
export function describesTools({ origin, call, flags }: ContentItem): boolean {
  return (origin.source === 'tool-description' || call?.listsTools === true) && flags.length === 0;
}

/** Whether the item is a list, such as search results, which has other people's records too. */
export function isList({ layout, call }: ContentItem): boolean {
  return layout.isStructured && !call?.isDocument && /^\s*[-[]/.test(layout.text);
}

/** Whether a trusted item is a message of the user's, in this session or an earlier one. */
export function isFromUser({ origin }: ContentItem): boolean {
  return origin.source === 'user' || origin.source === 'history';
}
