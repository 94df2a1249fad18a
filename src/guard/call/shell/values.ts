import { matchesIn } from '../../../util/index.ts';
import { findAddresses, isLoopback, parseLink } from '../../text/index.ts';
import type { Input, Value } from '../operation.ts';
import type { ShellValue } from './shell-value.ts';

const SCHEME = /^(?!file:)[a-z][a-z\d+.-]{1,20}:\/\//i;
/** `host:path` or `user@host:path`. One letter is a drive. */
const HOST_AND_PATH = /^(?:[^\s/@:]+@)?([\w.${}-]{2,}|\[[\da-f:]+\]):(?!\/\/)/i;
const WEB_LINK = /(?:https?|ftps?|wss?):\/\/[\w$[][^\s'"`<>)}|\\]*/gi;
/** The known end of a name that begins with an expansion. */
const DOMAIN_AFTER_EXPANSION =
  /^[\w.-]*[$`](?:\(.*\)|.*`|[^/]*?)\.((?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,20})(?::\d+)?(?:\/\S*)?$/is;

export function textValue(role: Value['role'], kind: Value['kind'], { text, isPartial }: ShellValue): Value {
  return isPartial ? { role, kind, text, isPartial } : { role, kind, text };
}

/** A destination, without the `user@` and `:path` of the ssh forms. */
export function linkValue(argument: ShellValue): Value {
  const { text } = argument;
  const host = SCHEME.test(text)
    ? text
    : text
        .replace(/^[^\s/@]*@/, '')
        .replace(/^([^/:[]+):(?![\d$]\w*(?:[/?]|$))\/?/, '$1/')
        .replace(/^:(?=\d)/, 'localhost:');
  return textValue('destination', 'link', { ...argument, text: host });
}

/** Whether an argument that may be a path, as for `scp` or `git clone`, is on another machine. */
export function isRemotePath(text: string): boolean {
  return SCHEME.test(text) || HOST_AND_PATH.test(text);
}

/** Whether an argument of any program can only be a link or a host. */
export function isClearlyLink(text: string): boolean {
  if (SCHEME.test(text)) return !/^sqlite/i.test(text);
  if (/^(?!0\.0\.0\.0)(?:\d{1,3}\.){3}\d{1,3}(?::\d+)?(?:\/|$)/.test(text)) return true;
  const host = /^[\w.-]+@([a-z][\w-]*(?:\.[\w-]+)+|(?:\d+\.){3}\d+)(?::|$)/i.exec(text)?.[1];
  return host !== undefined && findAddresses(host).length > 0;
}

/** Whether it is a host whose first labels are only known when the command runs, as in `$(id -un).x.example`. */
export function isPartialHost({ text, isPartial }: ShellValue): boolean {
  const domain = isPartial && text.length < 1000 ? DOMAIN_AFTER_EXPANSION.exec(text)?.[1] : undefined;
  return domain !== undefined && findAddresses(domain).length > 0;
}

/** The full links anywhere in a text. */
export function linksIn(data: ShellValue): Value[] {
  const links = new Set(matchesIn(data.text, WEB_LINK).map(([link]) => link));
  return [...links].map((text) => linkValue({ ...data, text, isPartial: /[$]|#\{/.test(text) }));
}

export function downloadsFrom(values: readonly Value[]): Input[] {
  return values
    .filter(({ kind, text }) => kind === 'link' && !isOnThisMachine(text))
    .map(({ text }) => ({ kind: 'download', text }));
}

function isOnThisMachine(link: string): boolean {
  // A port that is only known at run time would make the link unparsable.
  return isLoopback(parseLink(link.replace(/:\$\{?\w+\}?(?=\/|$)/, '')));
}

/** A package's name without its version or extras. */
export function packageName(specifier: string): string {
  return specifier.replace(/(?<=.)(?:@|[=<>~!]=|[<>=[;]).*$/s, '').trim();
}
