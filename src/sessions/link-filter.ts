import { REMOVED_LINK, type Session } from '../guard/index.ts';
import { replaceSpans } from '../util/index.ts';

/** How much earlier text a check needs, to tell an image's address from a link's. */
const CONTEXT_CHARACTERS = 1100;
/** A word without one of these characters cannot point to another host. */
const ADDRESS_PUNCTUATION = /[.:/\\&%@]/;
const MAY_BE_LINK = /[.:/\\&%@]\S/;
/** The start of a scheme is kept with its link, so that none is left dangling when the link is removed. */
const SCHEME_START = /(?<![a-z])(?:h(?:t(?:t(?:ps?)?)?)?|w{1,3}|mailto)$/;

function lastWordAt(text: string): number {
  let start = text.length;
  while (start > 0 && text.charCodeAt(start - 1) > 32) start--;
  return start;
}

/** Passes streamed text through at once, but holds back what may be a link until the guard has checked it. */
export class LinkFilter {
  private context = '';
  private waiting = '';
  private isInAddress = false;

  constructor(private readonly session: Pick<Session, 'status' | 'checkOutput'>) {}

  /** Takes the next piece, and returns the text that may be sent now. */
  async push(piece: string): Promise<string> {
    const endsWord = lastWordAt(piece) > 0;
    this.waiting += piece;
    if (this.isInAddress && !endsWord) return '';
    if (!this.session.status.tainted) return this.end();

    const start = lastWordAt(this.waiting);
    const word = this.waiting.slice(start);
    const punctuation = word.search(ADDRESS_PUNCTUATION);
    this.isInAddress = punctuation >= 0;
    const harmless = (punctuation < 0 ? word : word.slice(0, punctuation)).replace(SCHEME_START, '');
    return this.release(start + harmless.length);
  }

  /** Returns what was still waiting. */
  end(): Promise<string> {
    this.isInAddress = false;
    return this.release(this.waiting.length);
  }

  private async release(length: number): Promise<string> {
    const { context } = this;
    const ready = this.waiting.slice(0, length);
    this.waiting = this.waiting.slice(length);
    this.context = (context + ready).slice(-CONTEXT_CHARACTERS);
    if (!MAY_BE_LINK.test(ready) || !this.session.status.tainted) return ready;

    const { content, altered, findings } = await this.session.checkOutput(context + ready, { isPart: true });
    if (!altered) return ready;
    if (findings.some(({ rule }) => rule !== 'verify.output-link')) return content;
    const edits = findings
      .filter(({ span }) => span.end > context.length)
      .map(({ span }) => ({
        start: Math.max(0, span.start - context.length),
        end: span.end - context.length,
        replacement: REMOVED_LINK,
      }));
    return replaceSpans(ready, edits);
  }
}
