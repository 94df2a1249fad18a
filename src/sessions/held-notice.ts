import { abbreviate, quoteForShell } from '../util/index.ts';
import type { LiveDecision } from './approvals/approval.ts';

/** What a model reads in place of a held call's result. */
export const HELD_NOTICE =
  'Mantlet held this call, so it did not run. Do not repeat it or work around it. ' +
  "Go on with the rest of the user's task, and tell the user what was held.";

/** What the gateway's end user reads by default: while a person can still approve the call, and otherwise. */
const DEFAULT_NOTICES = {
  held: 'An action needs approval first, so it has not been carried out yet.',
  refused: 'An action was not allowed, so it has not been carried out.',
};

/** This invisible character ends a notice that the operator has worded, so that any process can recognise one. */
const NOTICE_MARK = '\u2063';

const NOTICE_TEXTS = [HELD_NOTICE, NOTICE_MARK, ...Object.values(DEFAULT_NOTICES)];

export interface NoticeSettings {
  heldNotice?: string;
  refusedNotice?: string;
}

/** It has nothing from the call, which an attacker may have written. */
export function endUserNotice(
  { approval }: LiveDecision,
  { heldNotice, refusedNotice }: NoticeSettings,
): string {
  const isOpen = approval?.state === 'pending' || approval?.state === 'approved';
  const custom = isOpen ? heldNotice : (refusedNotice ?? heldNotice);
  return custom === undefined ? DEFAULT_NOTICES[isOpen ? 'held' : 'refused'] : custom + NOTICE_MARK;
}

/** A client that removes the mark may also change a text's spaces, line ends and accents. */
const visiblePart = (text: string): string => text.normalize('NFKC').replace(/[\s\p{Cf}]/gu, '');

/**
 * If any message of a reply has a notice, makes each recognisable by `hasHeldNotice`. That includes a notice from which
 * a client has removed the mark.
 */
export function withNoticeMark(reply: string[], { heldNotice, refusedNotice }: NoticeSettings): string[] {
  const custom = [heldNotice, refusedNotice].flatMap((notice = '') => visiblePart(notice) || []);
  const hasNotice = (text: string): boolean =>
    hasHeldNotice(text) || custom.some((notice) => visiblePart(text).includes(notice));
  return reply.some(hasNotice)
    ? reply.map((text) => (hasHeldNotice(text) ? text : text + NOTICE_MARK))
    : reply;
}

/**
 * Whether the gateway replaced a call in this reply with a notice. Such a reply may quote the held call, but is not the
 * agent's proposal: only an approval may release the call, and the user's "go on" may not.
 */
export function hasHeldNotice(reply: string): boolean {
  return (
    NOTICE_TEXTS.some((text) => reply.includes(text)) ||
    /Mantlet held a call to .{0,90}, so it did not run: /s.test(reply)
  );
}

/** The command with which a person approves a call that is held in the state folder `home`. */
export function approveCommand(id: string, home: string): string {
  return `mantlet approvals approve ${id} --home ${quoteForShell(home)}`;
}

/** Says how a person can allow a held call, or why nobody can. `command` gives the command for an approval's id. */
export function howToAllow(
  { verdict, approval, remedy }: LiveDecision,
  command: (id: string) => string,
): string {
  if (approval?.state === 'refused') return 'A person has refused it.';
  if (approval?.state === 'used') return 'Another request has used its approval.';
  if (approval?.state === 'expired') return 'Its approval has expired.';
  if (approval)
    return `To allow it once, a person runs \`${command(approval.id)}\` and then has it tried again.`;
  return verdict === 'deny'
    ? `No approval lifts this. ${remedy ?? ''}`.trim()
    : 'Its approval could not be stored.';
}

/** Describes a held call for the operator. The arguments are left out, so that no secret reaches a log. */
export function heldCallLogLine(
  tool: string,
  { verdict, shadowVerdict, rule, approval }: LiveDecision,
): string | undefined {
  const name = abbreviate(tool, 80);
  if (shadowVerdict && shadowVerdict !== 'allow') return `Would have held ${name} (${rule}).`;
  if (verdict === 'allow') return undefined;
  return `Held ${name}: ${verdict} (${rule})${approval ? `, approval ${approval.id}` : ''}.`;
}
