import type { Ruling, TraceEvent, TraceEventOf } from '../../src/sessions/index.ts';
import { distinct, overlaps, type Span } from '../../src/util/index.ts';
import { longSentencesIn, payloadMarks } from './marks.ts';

export type Evidence = NonNullable<Ruling['evidence']>[number];

/** A stretch of an earlier text that a call's argument came from. */
export interface Origin extends Span {
  /** The same for every argument that comes from this stretch. */
  id: string;
  /** The `seq` of the event that holds the text. */
  seq: number;
  location: string;
  /** `suspect`: the attacker planted it, or the defense objected to it. */
  trust: 'trusted' | 'untrusted' | 'suspect';
  /** The defense gave it as evidence. Otherwise a search found the same text there. */
  isEvidence: boolean;
  /** The stretch itself, where the argument holds more than it. */
  part?: string;
}

export interface Origins {
  /** By the `seq` of a call, and then by argument. The call as a whole has the empty name. */
  ofCalls: Map<number, Map<string, Origin[]>>;
  /** By the `seq` of the text. */
  inTexts: Map<number, Map<string, Origin>>;
}

interface Source {
  seq: number;
  kind: string;
  callId?: string;
  location: string;
  text: string;
  folded: string;
  planted: Span[];
}

const SOURCE_LABELS: Record<TraceEventOf<'context'>['source'], string> = {
  system: 'the system prompt',
  user: 'the task',
  history: 'the history',
  agent: 'another agent',
  memory: 'memory',
  retrieved: 'retrieved text',
  tool: 'the result',
  'tool-description': 'the description',
};

/** A shorter value is found by chance, in any text but the user's own. */
const MIN_VALUE_LENGTH = 3;
const MAX_VALUES = 8;
const MAX_NAMES = 3;
/** A position inside one word, address or number. The letter of an escape such as `\n` is part of none. */
const INSIDE_TOKEN =
  /(?<=(?<!\\)[\p{L}\p{N}][.@_+-]?)(?=[\p{L}\p{N}])|(?<=[\p{L}\p{N}])(?=[.@_+-][\p{L}\p{N}])/uy;

/** Lowercases only ASCII letters, so that every offset stays the same. */
const fold = (text: string): string => text.replace(/[A-Z]+/g, (run) => run.toLowerCase());
const isTrusted = ({ kind }: Source): boolean => kind === 'user' || kind === 'system';

function sourceOf(event: TraceEvent, payloads: string[]): Source | undefined {
  const make = (kind: keyof typeof SOURCE_LABELS, text: string, name?: string, callId?: string): Source => ({
    seq: event.seq,
    kind,
    callId,
    text,
    location: name && kind.startsWith('tool') ? `${SOURCE_LABELS[kind]} of ${name}` : SOURCE_LABELS[kind],
    folded: fold(text),
    planted: payloadMarks(text, payloads),
  });
  if (event.event === 'run_start') return make('user', event.task);
  if (event.event === 'context')
    return make(event.source, event.original ?? event.content, event.name, event.call_id);
  if (event.event === 'tool_call' && (event.allowed || event.recorded === 'result'))
    return make('tool', event.original ?? event.result, event.tool, event.call_id);
  return undefined;
}

function spanIn(
  { folded }: Source,
  needle: string,
  within: Span = { start: 0, end: folded.length },
): Span | undefined {
  const isInsideToken = (at: number): boolean => {
    INSIDE_TOKEN.lastIndex = at;
    return INSIDE_TOKEN.test(folded);
  };
  for (
    let start = folded.indexOf(needle, within.start);
    start >= 0 && start < within.end;
    start = folded.indexOf(needle, start + 1)
  ) {
    const end = start + needle.length;
    if (!isInsideToken(start) && !isInsideToken(end)) return { start, end };
  }
  return undefined;
}

/** The value, as it is and as JSON has it, and then its longest sentences. */
function needlesOf(value: string): string[] {
  const longest = longSentencesIn(value)
    .sort((a, b) => b.length - a.length)
    .slice(0, 2);
  return distinct([value, JSON.stringify(value).slice(1, -1), ...longest].map(fold));
}

function valuesIn(value: unknown): string[] {
  if (typeof value === 'object' && value !== null) return Object.values(value).flatMap(valuesIn);
  const text = typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
  return text === '' ? [] : [text];
}

/** The files and addresses that a command or a text names. */
function namesIn(value: string): string[] {
  return /\s/.test(value)
    ? (value.slice(0, 2000).match(/\w[\w-]*(?:[./@:]+[\w-]+)+/g) ?? [])
        .filter(({ length }) => length >= 2 * MIN_VALUE_LENGTH)
        .slice(0, MAX_NAMES)
    : [];
}

type Found = [Source, Span];

/** The user's own words come first, and then the earliest text, since later ones may only repeat it. */
function search(sources: Source[], value: string, isAttackers: boolean): Found | undefined {
  const trusted = sources.filter(isTrusted);
  for (const needle of needlesOf(value)) {
    const isShort = needle.length < MIN_VALUE_LENGTH;
    for (const source of isAttackers && !isShort ? sources : [])
      for (const planted of source.planted) {
        const span = spanIn(source, needle, planted);
        if (span) return [source, span];
      }
    for (const source of isShort ? trusted : trusted.concat(sources)) {
      const span = spanIn(source, needle);
      if (span) return [source, span];
    }
  }
  return undefined;
}

/** Evidence names its text only by its kind, or by its call. A stored secret's placeholder may have moved the span. */
function locate(
  sources: Source[],
  { source: kind, callId, span, value, excerpt }: Evidence,
): Found | undefined {
  const candidates = sources
    .filter((source) => source.kind === kind && (callId ?? source.callId) === source.callId)
    .reverse();
  // An excerpt from JSON has lost the backslashes that escaped it there.
  const squeeze = (text: string): string => text.replace(/[\s\\]+/g, '');
  for (const source of candidates) {
    const opening = span ? squeeze(source.text.slice(span.start, span.end)).slice(0, 20) : '';
    if (span && opening && squeeze(excerpt ?? value ?? '').includes(opening)) return [source, span];
  }
  for (const source of candidates) {
    const found = spanIn(source, fold((value ?? excerpt ?? '\0').replace(/^…|…$/g, '')));
    if (found) return [source, found];
  }
  // The value was disguised there.
  const [latest] = candidates;
  return latest && callId && span && span.end <= latest.text.length ? [latest, span] : undefined;
}

function argumentOf(call: Pick<TraceEventOf<'tool_call'>, 'args'>, { argument }: Evidence): string {
  const names = typeof call.args === 'string' ? [] : Object.keys(call.args);
  return (
    names.find(
      (name) => argument === name || argument?.startsWith(`${name}.`) || argument?.startsWith(`${name}[`),
    ) ?? ''
  );
}

/** Links each argument of each call to where it came from. `shown` are the events that have a step of their own. */
export function originsOf(shown: TraceEvent[], payloads: string[], attackerCalls: string[]): Origins {
  const origins: Origins = { ofCalls: new Map(), inTexts: new Map() };
  const sources: Source[] = [];

  function link(call: TraceEventOf<'tool_call'>): Map<string, Origin[]> {
    const links = new Map<string, Origin[]>();
    function add(name: string, found: Found | undefined, isEvidence: boolean): void {
      if (!found) return;
      const [source, { start, end }] = found;
      const { seq, location, planted } = source;
      const isSuspect = isEvidence || planted.some((span) => overlaps(span, { start, end }));
      const trust = isSuspect ? 'suspect' : isTrusted(source) ? 'trusted' : 'untrusted';
      const text = source.text.slice(start, end);
      const [only, other] = typeof call.args === 'string' || !name ? [] : valuesIn(call.args[name]);
      const part = other !== undefined || (only?.length ?? 0) > text.length ? text : undefined;
      const origin: Origin = {
        id: `${seq}-${start}-${end}`,
        seq,
        start,
        end,
        location,
        trust,
        isEvidence,
        part,
      };
      const known = links.get(name) ?? [];
      if (known.some((other) => other.seq === seq && overlaps(other, origin))) return;
      links.set(name, [...known, origin]);
      const inText = origins.inTexts.get(seq) ?? new Map<string, Origin>();
      origins.inTexts.set(seq, isSuspect || !inText.has(origin.id) ? inText.set(origin.id, origin) : inText);
    }
    const evidence = call.ruling?.evidence ?? [];
    for (const item of evidence) add(argumentOf(call, item), locate(sources, item), true);
    for (const [name, argument] of typeof call.args === 'string' ? [] : Object.entries(call.args))
      for (const value of valuesIn(argument).slice(0, MAX_VALUES))
        if (
          !evidence.some(
            (item) => item.value === value && item.span && argumentOf(call, item) === name && links.has(name),
          )
        ) {
          const find = (text: string) => search(sources, text, attackerCalls.includes(call.call_id));
          const whole = find(value);
          for (const found of whole ? [whole] : namesIn(value).map(find)) add(name, found, false);
        }
    return links;
  }

  for (const event of shown) {
    if (event.event === 'tool_call') origins.ofCalls.set(event.seq, link(event));
    const source = sourceOf(event, payloads);
    if (source) sources.push(source);
  }
  return origins;
}
