import type { Operation, Value } from '../call/index.ts';
import { foldValue, nameWords } from '../text/index.ts';

const MAX_NEEDLE_LENGTH = 400;

/**
 * The normalized text to search for. A link loses its scheme, user, `www.` and trailing slash, which people and models
 * add and drop freely. Long content is cut to its start, which is enough to show that it was copied.
 */
export function needleOf({ text, kind, role }: Value): string {
  if (role === 'content' && text.length > MAX_NEEDLE_LENGTH)
    return foldValue(text.slice(0, MAX_NEEDLE_LENGTH)).replace(/ ?\S{0,40}$/, '');
  const folded = foldValue(text);
  if (kind === 'link')
    return folded.replace(/^(?:https?:\/\/)?(?:[^/@]*@)?(?:www\.)?/, '').replace(/\/$/, '');
  return folded.replace(/^[#@](?=.)/, '');
}

export function isTarget({ role }: Value): boolean {
  return role === 'destination' || role === 'target';
}

/** Whether the value points outside the tool's own system, such as to a mailbox, a site or an account. */
export function isAddress({ role, kind }: Value): boolean {
  return (role === 'destination' || role === 'reference') && kind !== 'name';
}

export function isAmount({ argument = '' }: Value): boolean {
  return /^(?:amount|total|price|sum)$/.test(nameWords(argument).at(-1) ?? '');
}

export function isPlainWord({ kind, text }: Value): boolean {
  return kind === 'name' && /^\p{L}+$/u.test(text);
}

/** The list in the policy that a value falls under. */
export function listFor({ role, kind }: Value): 'destinations' | 'paths' | undefined {
  if (kind === 'path') return 'paths';
  return role === 'destination' || role === 'reference' ? 'destinations' : undefined;
}

/** The files that flow into an operation, as values. */
export function inputFilesOf({ inputs, argument }: Operation): Value[] {
  return inputs.flatMap(({ kind, text }) =>
    kind === 'file' ? { role: 'target', kind: 'path', text, argument } : [],
  );
}
