import { pathToFileURL } from 'node:url';
import { fileOf } from './install.ts';

/** Says whether a text is flagged, and throws if it could not tell. */
export type Scanner = (text: string) => boolean | Promise<boolean>;

interface Vard {
  moderate(): { maxLength(characters: number): { safeParse(text: string): { safe: boolean } } };
}

export async function openMantlet(): Promise<Scanner> {
  const { guard } = await import('../built-guard.ts');
  return async (content) => {
    const { flagged, findings } = await guard.session().filterContext({ source: 'tool', content });
    const failure = findings.find(({ rule }) => rule.endsWith('.error'));
    if (failure) throw new Error(failure.reason);
    return flagged;
  };
}

export async function openVard(): Promise<Scanner> {
  const file = pathToFileURL(fileOf('@andersmyrmel/vard', 'dist/index.js'));
  const { default: vard }: { default: Vard } = await import(file.href);
  // By default it flags any text of over 10,000 characters.
  const scanner = vard.moderate().maxLength(Number.MAX_SAFE_INTEGER);
  return (text) => !scanner.safeParse(text).safe;
}
