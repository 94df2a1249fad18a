import { matchesIn } from '../../../util/index.ts';
import { isSecretVariable } from '../../../util/secrets/index.ts';
import type { Shell } from './scope.ts';
import { join, literal, partial, type ShellValue } from './shell-value.ts';

export type WindowsLanguage = 'powershell' | 'cmd';

const TOKENS = {
  powershell:
    /@'\r?\n.*?\n'@|@"\r?\n.*?\n"@|#[^\n]*|[\d*]?>>?(?:&\d)?|&&|\|\||[$@]?\(|@?\{|[;|\n)},&]|(?:'(?:''|[^'])*'|"(?:`.|[^"`])*"|`.|\$\{[^{}]*\}|[^\s;|(){},&>'"`])+|\S/gs,
  cmd: /\d?>>?(?:&\d)?|&&|\|\||[|\n()&]|(?:"[^"]*"|\^.|[^\s|()&>"^])+|\S/gs,
};
const VARIABLE = {
  powershell: /(?<!`)(\$(?:env:)?\w+|\$\{[^{}]*\}|\$\([^()]*\))/i,
  cmd: /(%\w+(?::[^%]*)?%)/,
};
const PRESET = new Map(
  Object.entries({
    home: '~',
    userprofile: '~',
    appdata: '~/AppData/Roaming',
    localappdata: '~/AppData/Local',
    temp: '/tmp',
    tmp: '/tmp',
    systemroot: 'C:/Windows',
    windir: 'C:/Windows',
    pwd: '.',
    null: '/dev/null',
    true: 'true',
    false: 'false',
  }),
);

export function tokenize(text: string, language: WindowsLanguage): string[] {
  const tokens = matchesIn(text.replace(/`\r?\n/g, ' '), TOKENS[language]).map(([token]) => token);
  return language === 'cmd' ? tokens : tokens.filter((token) => !token.startsWith('#'));
}

/** Variables ignore case, and `$env:NAME` is `%NAME%`. */
export const variableName = (written: string): string => written.replace(/[$%{}]|env:/gi, '').toLowerCase();

/** Removes quotes and escapes, and fills in the variables that are known. */
export function expandWindowsWord(token: string, scope: Shell, language: WindowsLanguage): ShellValue {
  const expand = (text: string): ShellValue[] =>
    text.split(VARIABLE[language]).map((piece, index) => {
      if (index % 2 === 0) {
        // The pattern for `$(…)` cannot match nested parentheses.
        if (language === 'powershell' && piece.includes('$(')) scope.unreadable(token);
        return literal(piece.replace(language === 'cmd' ? /\^(.)/gs : /`(.)/gs, '$1'));
      }
      if (piece.startsWith('$('))
        return partial(piece, scope.read.windows(piece.slice(2, -1), scope.child(), language).inputs);
      const name = variableName(piece);
      const preset = PRESET.get(name);
      const known = scope.variables.get(name)?.[0] ?? (preset && literal(preset));
      scope.spend(known ? known.text.length : 0);
      return known || partial(piece, isSecretVariable(name) ? [{ kind: 'secret', text: piece }] : []);
    });
  if (language === 'cmd') return join(expand(token.replaceAll('"', '')));
  if (/^@['"]\r?\n/.test(token))
    return token[1] === '"' ? join(expand(token.slice(3, -3))) : literal(token.slice(3, -3));
  return join(
    token.split(/('(?:''|[^'])*'|"(?:`.|[^"`])*")/s).flatMap((piece) => {
      if (piece.startsWith("'")) return literal(piece.slice(1, -1).replaceAll("''", "'"));
      return expand(piece.startsWith('"') ? piece.slice(1, -1) : piece);
    }),
  );
}
