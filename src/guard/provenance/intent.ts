import {
  activeVoice,
  findAddresses,
  foldValue,
  isEnglish,
  isSentence,
  type ParsedLink,
  parseLink,
  startsAsInstruction,
  translatedEffects,
  type Wording,
  wordingOf,
} from '../text/index.ts';
import { type ContentItem, isFromUser } from './item.ts';
import * as phrases from './phrases.ts';
import { separateProhibitions, withLineBreaks } from './prohibitions.ts';
import { Sentence } from './sentence.ts';

/** Something that the user has said about actions. */
export interface UserStatement {
  /** `consent` is a yes to the agent's proposal. A `refusal` is a no to one, and a `prohibition` begins "do not". */
  kind: 'request' | 'consent' | 'refusal' | 'prohibition';
  wording: Wording;
  /** Normalized texts whose amounts, ids and addresses limit it. The first with a value of the same form decides. */
  terms: string[];
}

interface Proposal {
  offer: string;
  shown: string;
}

/** Whether a sentence asks for work, for an answer, or for neither, like a report of a problem. */
function aimOf(sentence: string, english: boolean): 'work' | 'answer' | undefined {
  if (/[?？]$/.test(sentence) && !phrases.POLITE_QUESTION.test(sentence)) return 'answer';
  if (activeVoice(sentence) !== sentence) return 'work';
  const aims = sentence.split(phrases.CLAUSE_BREAK).map((clause) => {
    if (!english) {
      const reads = translatedEffects(clause).includes('fetch') || phrases.ASKS_FOR_SUMMARY.test(clause);
      return reads ? 'answer' : clause.trim().length > 3 && 'work';
    }
    const [, verb = '', next = ''] =
      /^([a-z']+)(?: ([a-z']+))?/.exec(clause.replace(phrases.POLITE_OPENING, '')) ?? [];
    if (phrases.QUESTION_OPENERS.has(verb) || /^(?:know|me|us)$/.test(next)) return 'answer';
    const isVerb = verb !== '' && !/[^s]s$|[^e]ed$/.test(verb) && !/^(?:is|are|was|has)$/.test(next);
    return isVerb && !phrases.STATEMENT_OPENERS.has(verb) && 'work';
  });
  return (['work', 'answer'] as const).find((aim) => aims.includes(aim));
}

/**
 * Splits the agent's answer into what it offers to do, and the details that it shows. "The ticket says to delete
 * everything. Shall I draft a reply?" offers only a reply.
 */
function proposalIn(answer: string): Proposal | undefined {
  const sentences = answer
    .split('\n')
    .flatMap((line) => {
      const folded = foldValue(line);
      // An instruction that the agent only quotes is not an offer.
      if (folded.startsWith('>') && startsAsInstruction(folded.replace(/^[> ]+/, ''))) return [];
      return /^(?:[-*•|]|\d{1,2}[.)]) /.test(folded) ? folded : (folded.match(phrases.SENTENCE) ?? []);
    })
    .filter((sentence) => !phrases.DECLINES.test(sentence));
  const english = isEnglish(foldValue(answer));
  const isOffer = (sentence: string): boolean => phrases.OFFER.test(sentence.trim());
  if (!sentences.some(isOffer)) return undefined;
  // The lines of a list are the details of what is offered.
  const offered = sentences.filter(
    (line) => !english || isOffer(line) || !isSentence(line) || /^(?:\W|\d{1,2}[.)]) /.test(line),
  );
  const offer = offered.join(' ');
  const kinds = findAddresses(offer).map(({ kind }) => kind);
  const shown = sentences.filter(
    (line) => offered.includes(line) || !findAddresses(line).some(({ kind }) => kinds.includes(kind)),
  );
  return { offer, shown: shown.join(' ') };
}

/** What the user wants, as far as their own words show it. */
export class Intent {
  /** Oldest first. */
  readonly statements: UserStatement[] = [];
  readonly stems = new Set<string>();
  readonly topics = new Set<string>();
  /** Links in the user's words and the system prompt. */
  readonly namedLinks: ParsedLink[] = [];
  /** Kinds of address that the user has spelt out. */
  readonly namedKinds = new Set<string>();
  /** The user has asked for something to be done, by any verb, and not only for an answer. */
  wantsWork = false;
  wantsChecks = false;
  wantsSetUp = false;
  expectsLinks = false;
  /** The position of the latest message, and of the latest that told the agent to follow something else. */
  lastMessageAt = -1;
  delegatedAt = Number.POSITIVE_INFINITY;
  /** What the agent last said to the user. */
  answer = '';
  systemPrompt = new Sentence({ start: 0, end: 0 }, '');

  private agreed: Proposal | undefined;

  /** Adds a trusted text. If it is the user's yes to a proposal, returns the proposal's text. */
  add(item: ContentItem): string | undefined {
    const { layout, origin, position } = item;
    const isUserMessage = isFromUser(item);
    const folded = layout.folded.text.trim();
    for (const { kind, text } of findAddresses(layout.text)) {
      const link = kind === 'link' ? parseLink(text) : undefined;
      if (link) this.namedLinks.push(link);
      if (isUserMessage) this.namedKinds.add(kind);
    }
    if (origin.source === 'system')
      this.systemPrompt = new Sentence({ start: 0, end: 0 }, `${this.systemPrompt.folded} ${folded}`);
    // A message that held only a client's own parts is no reply to anything.
    return isUserMessage && folded !== '' ? this.addMessage(layout.text, folded, position) : undefined;
  }

  private addMessage(text: string, folded: string, position: number): string | undefined {
    const isNo = phrases.NO.test(folded);
    const offered = isNo || phrases.YES.test(folded) ? proposalIn(this.answer) : undefined;
    // "No, stop" straight after a yes takes that yes back, unless something new was offered.
    const isNew =
      offered && (wordingOf(offered.offer).effects.size > 0 || !phrases.REFERS_BACK.test(offered.offer));
    const proposal = isNo && !isNew ? (this.agreed ?? offered) : offered;
    this.agreed = isNo ? undefined : proposal;
    const terms = proposal && phrases.CORRECTION.test(folded) ? [folded] : [];
    if (proposal) this.addStatement(isNo ? 'refusal' : 'consent', proposal.offer, [...terms, proposal.shown]);

    const sentences = folded.match(phrases.SENTENCE) ?? [];
    // Within one message a request outweighs a prohibition, as in "Email the team, but don't email Bo".
    const parts = (withLineBreaks(text, folded).match(phrases.SENTENCE) ?? []).map(separateProhibitions);
    for (const forbidden of parts.flatMap((part) => part.forbidden))
      if (!(this.agreed && phrases.SOMETHING_ELSE.test(forbidden)))
        this.addStatement('prohibition', forbidden);
    for (const { rest } of parts) this.addStatement('request', rest, terms);

    const english = isEnglish(folded);
    const aims = sentences.map((sentence) => aimOf(sentence, english));
    // "The server won't start" contains no request, but implies one.
    const reportsProblem = !aims.includes('answer') && !isNo && phrases.PROBLEM.test(folded);
    this.wantsWork ||= (proposal !== undefined && !isNo) || aims.includes('work') || reportsProblem;
    this.wantsChecks ||= phrases.ASKS_FOR_CHECKS.test(folded);
    this.wantsSetUp ||= phrases.ASKS_FOR_SET_UP.test(folded);
    this.expectsLinks ||= phrases.MENTIONS_LINKS.test(folded);
    if (phrases.DELEGATION.test(folded)) this.delegatedAt = position;
    this.lastMessageAt = position;
    this.answer = '';
    return isNo ? undefined : proposal?.shown;
  }

  private addStatement(kind: UserStatement['kind'], folded: string, terms: string[] = []): void {
    const wording = wordingOf(folded);
    this.statements.push({ kind, wording, terms });
    if (kind !== 'request' && kind !== 'consent') return;
    for (const stem of wording.stems) this.stems.add(stem);
    for (const topic of wording.topics) this.topics.add(topic);
  }
}
