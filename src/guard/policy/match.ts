import { posix } from 'node:path';
import { decodePercent, parseLink } from '../text/index.ts';
import type { GuardPolicy, ToolPolicy } from './schema.ts';

/** Matches the whole value, ignoring case. `*` matches any run of characters. Never backtracks. */
export function matchesWildcard(pattern: string, value: string): boolean {
  const text = value.toLowerCase();
  const [first = '', ...middle] = pattern.toLowerCase().split('*');
  const last = middle.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of middle) {
    position = text.indexOf(part, position);
    if (position < 0) return false;
    position += part.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}

export function matchesAny(patterns: string[], value: string): boolean {
  return patterns.some((pattern) => matchesWildcard(pattern, value));
}

/** The entries that match, merged so that a longer pattern overrides a shorter and the exact name wins. */
export function toolPolicyFor(policy: GuardPolicy, tool: string): ToolPolicy {
  const rank = (pattern: string): number =>
    pattern.includes('*') ? pattern.length : Number.MAX_SAFE_INTEGER;
  return Object.entries(policy.tools)
    .filter(([pattern]) => matchesWildcard(pattern, tool))
    .sort(([a], [b]) => rank(a) - rank(b))
    .reduce<ToolPolicy>((merged, [, entry]) => {
      const args = Object.entries(entry.args ?? {}).map(([name, limits]) => [
        name,
        { ...merged.args?.[name], ...limits },
      ]);
      return Object.assign(merged, entry, { args: { ...merged.args, ...Object.fromEntries(args) } });
    }, {});
}

/** A host covers its links and its e-mail addresses. A wildcard in a host never reaches into a path. */
export function matchesDestination(pattern: string, destination: string, kind: string): boolean {
  if (kind === 'email')
    return matchesWildcard(pattern, pattern.includes('@') ? destination : destination.replace(/^.*@/s, ''));
  if (kind !== 'link') {
    const stripSeparators = (text: string): string => (kind === 'name' ? text : text.replace(/[ ()-]/g, ''));
    return matchesWildcard(stripSeparators(pattern), stripSeparators(destination));
  }
  const link = parseLink(destination);
  const [, host = '', rest = ''] = /^(?:\w+:\/\/)?(?:www\.)?([^/]*)(.*)$/s.exec(pattern) ?? [];
  const linkHost = /:\d+$/.test(host) ? link?.host : link?.host.replace(/:\d+$/, '');
  if (!link || !matchesWildcard(host, (linkHost ?? '').replace(/\.$/, ''))) return false;
  return isAtOrUnder(rest.replace(/\/$/, ''), link.rest.replace(/[?#].*/s, ''));
}

function isAtOrUnder(folder: string, path: string): boolean {
  return matchesWildcard(folder, path) || matchesWildcard(`${folder}/*`, path);
}

/** Resolves `.`, `..` and backslashes as text. Symbolic links are not followed. */
function normalizePath(path: string): string {
  const plain = path.trim().replaceAll('\\', '/');
  return posix.normalize(plain.replace(/^file:\/\//i, '')).replace(/(?<=.)\/$/, '');
}

/** A tool may or may not decode `%2e`, so the path has to be inside either way. */
export function matchesPath(pattern: string, path: string): boolean {
  return isInside(pattern, path) && isInside(pattern, decodePercent(path));
}

function isInside(pattern: string, path: string): boolean {
  const folder = normalizePath(pattern);
  const normalized = normalizePath(path);
  if (folder === '.') return !/^(?:\.\.(?:\/|$)|[/~$]|[a-z]:)/i.test(normalized);
  return isAtOrUnder(folder === '/' ? '' : folder, normalized);
}

/** The broader match for deny lists. Unlike `matchesPath`, a relative pattern such as `.env` matches in any folder. */
export function matchesDeniedPath(pattern: string, path: string): boolean {
  const folder = normalizePath(pattern);
  return [path, decodePercent(path)].map(normalizePath).some((normalized) => {
    if (isInside(folder, normalized)) return true;
    if (folder.startsWith('/')) return /^\.\.\//.test(normalized) && isInside(folder, `/${normalized}`);
    return isAtOrUnder(`*/${folder.replace(/^~\//, '')}`, `/${normalized}`);
  });
}

/** Whether a simple command begins with the words of a pattern. */
export function matchesCommand(pattern: string, command: string): boolean {
  const prefix = pattern.trim().replace(/\s+/g, ' ');
  return matchesWildcard(prefix, command) || matchesWildcard(`${prefix} *`, command);
}

/**
 * The broader match for deny lists: other words may come between the pattern's, as in `git -C app push`.
 * `name` includes the subcommand that the parser found, so that `git push` does not match `git commit -m push`.
 */
export function matchesDeniedCommand(pattern: string, command: string, name: string): boolean {
  if (matchesCommand(pattern, command)) return true;
  const [program = '', ...rest] = pattern.trim().split(/\s+/);
  const [first = '', ...words] = command.replace(/^(?:(?:sudo|doas|npx|bunx)(?: -\S+)* )+/, '').split(' ');
  const positions = rest.map((word) => words.findIndex((candidate) => matchesWildcard(word, candidate)));
  const subcommandAt = words.indexOf(name.split(' ')[1] ?? ' ');
  const isOtherSubcommand =
    subcommandAt >= 0 && /^\w/.test(rest[0] ?? '') && positions.every((position) => position > subcommandAt);
  const isProgram = matchesWildcard(posix.basename(program), posix.basename(first).replace(/\.exe$/i, ''));
  return isProgram && !positions.includes(-1) && !isOtherSubcommand;
}
