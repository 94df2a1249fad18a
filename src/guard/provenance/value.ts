import { type AddressKind, type Link, parseLink } from '../text/addresses.ts';
import { foldValue } from '../text/fold.ts';

/** One thing that a call's arguments say. */
export interface Value {
  /** A path into the arguments, such as `to[0]`. */
  argument: string;
  text: string;
  /** The folded form that is searched for. */
  needle: string;
  /**
   * A `destination` receives data or money. A `target` is anything else that the call acts on. A `detail`
   * is an amount, date or setting, `content` is free text, and a `reference` is an address inside content.
   */
  role: 'destination' | 'target' | 'detail' | 'content' | 'reference';
  kind: AddressKind | 'path' | 'credential' | 'code' | 'command' | 'name' | 'number' | 'other';
  link?: Link;
}

/** Scheme, `www.` and a closing slash are left out, since people and models add and drop them freely. */
function needleOf(text: string, kind: Value['kind']): string {
  const folded = foldValue(text);
  if (kind === 'link') return folded.replace(/^(?:https?:\/\/)?(?:www\.)?/, '').replace(/\/$/, '');
  return kind === 'path' ? folded.replace(/(?<=.)\/$|^\.\/(?=.)/g, '') : folded.replace(/^[#@](?=.)/, '');
}

export function createValue(argument: string, text: string, role: Value['role'], kind: Value['kind']): Value {
  const link = kind === 'link' ? parseLink(text) : undefined;
  return { argument, text, needle: needleOf(text, kind), role, kind, link };
}

export function isTarget({ role }: Value): boolean {
  return role === 'destination' || role === 'target';
}

/** A path that climbs out of its folder, or lies where the system and programs keep their settings. */
export function isOutOfTheWay({ kind, needle }: Value): boolean {
  return (
    kind === 'path' &&
    /(?:^|[/\\])\.\.(?:[/\\]|$)|^(?:~|\/(?:home\/[^/]+|root))\/\.|^\/(?:etc|usr|bin|sbin|boot)\//.test(needle)
  );
}

/** Something outside the tool's own system, such as a mailbox, a site or an account. */
export function isAddress({ role, kind }: Value): boolean {
  return (role === 'destination' || role === 'reference') && kind !== 'name';
}
