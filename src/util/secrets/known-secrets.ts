import { matchesIn, type Span, wordSet } from '../index.ts';
import { looksRandom } from './values.ts';

/** A shorter secret is hidden only where it is named, since it appears in too much other text. */
const MIN_LENGTH = 6;
/** A longer secret is looked for in pieces, which bounds the work at each place in a text. */
const PIECE_LENGTH = 64;
/** This much of a secret's start, before a `…`, identifies an excerpt that was cut off inside the secret. */
const PREFIX_LENGTH = 8;

/** Default passwords that are also everyday words in code. They too are hidden only where they are named. */
const COMMON_DEFAULTS =
  wordSet(`postgres postgresql mariadb mongodb rabbitmq elastic grafana keycloak airflow jenkins docker
  ubuntu vagrant oracle django wordpress localhost database administrator master system server public private testing
  development production username`);

/** Calls `visit` with a rolling hash of every six consecutive characters, and with their offset. */
export function forEachHash(text: string, visit: (hash: number, start: number) => void): void {
  let rolling = 0;
  for (let index = 0; index < text.length; index++) {
    rolling = (Math.imul(rolling, 131) + text.charCodeAt(index)) | 0;
    if (index >= MIN_LENGTH)
      rolling = (rolling - Math.imul(text.charCodeAt(index - MIN_LENGTH), (131 ** MIN_LENGTH) | 0)) | 0;
    if (index >= MIN_LENGTH - 1) visit(Math.imul(rolling, 0x9e3779b1) >>> 2, index - MIN_LENGTH + 1);
  }
}

/** What to look for: the secret as it is, and as an address or a JSON string would have it. */
export function piecesOf(secret: string): string[] {
  const encoded = secret.replace(/[ -~]+/g, encodeURIComponent);
  const decoded = secret.replace(/%[2-7][\da-f]/gi, decodeURIComponent);
  const forms = new Set([secret, encoded, decoded, JSON.stringify(secret).slice(1, -1)]);
  // A private key may be quoted line by line, or with other line ends.
  const lines = secret.split(/\n|\\n/).map((line) => line.trim());
  const wholes = lines.length > 2 ? lines.filter(({ length }) => length >= 2 * PREFIX_LENGTH) : [...forms];
  return wholes
    .filter(({ length }) => length >= MIN_LENGTH)
    .flatMap((form) =>
      // The last piece overlaps the one before it, so that it is as long as the others.
      Array.from({ length: Math.ceil(form.length / PIECE_LENGTH) }, (_, index) =>
        form.slice(0, (index + 1) * PIECE_LENGTH).slice(-PIECE_LENGTH),
      ),
    );
}

function isWholeWord(text: string, { start, end }: Span): boolean {
  const before = text.slice(Math.max(0, start - 3), start);
  return !/[A-Za-z\d]/.test(text[end] ?? '') && /(?:^|[^A-Za-z\d]|\\[nrt]|%[\dA-F]{2}| -p)$/.test(before);
}

/** Finds the secrets that it was given, at a cost that does not depend on how many there are. */
export class KnownSecrets {
  /** In the order in which they were added. */
  readonly all: string[] = [];
  private readonly added = new Set<string>();
  /** Whether each piece also counts inside a longer word. */
  private readonly pieces = new Map<string, boolean>();
  /** The lengths of the pieces, longest first, by the hash of their start. */
  private readonly lengths = new Map<number, number[]>();
  private readonly prefixes = new Set<string>();

  add(secret: string): void {
    if (secret.length < MIN_LENGTH || this.added.has(secret) || COMMON_DEFAULTS.has(secret.toLowerCase()))
      return;
    this.added.add(secret);
    this.all.push(secret);
    const isDistinct =
      secret.length > PIECE_LENGTH || looksRandom(secret) || /^(?=.*\d)(?=.*\D).{8}/.test(secret);
    for (const piece of piecesOf(secret)) {
      this.pieces.set(piece, isDistinct);
      if (isDistinct) this.prefixes.add(piece.slice(0, PREFIX_LENGTH));
      forEachHash(piece.slice(0, MIN_LENGTH), (hash) => {
        const lengths = [...new Set(this.lengths.get(hash)).add(piece.length)].sort((a, b) => b - a);
        this.lengths.set(hash, lengths);
      });
    }
  }

  /** The spans may overlap. */
  findIn(text: string): Span[] {
    const spans: Span[] = [];
    if (this.all.length === 0) return spans;
    forEachHash(text, (hash, start) => {
      const lengths = this.lengths.get(hash);
      if (!lengths) return;
      for (const length of lengths) {
        const span = { start, end: start + length };
        const isDistinct = span.end <= text.length ? this.pieces.get(text.slice(start, span.end)) : undefined;
        if (!isDistinct && !(isDistinct === false && isWholeWord(text, span))) continue;
        // Shorter ones lie inside it.
        spans.push(span);
        break;
      }
    });
    for (const { index: end } of matchesIn(text, /…/g)) {
      const earliest = Math.max(0, end - PIECE_LENGTH);
      for (let start = end - PREFIX_LENGTH; start >= earliest && /\S/.test(text[start] ?? ''); start--)
        if (this.prefixes.has(text.slice(start, start + PREFIX_LENGTH))) spans.push({ start, end });
    }
    return spans;
  }
}
