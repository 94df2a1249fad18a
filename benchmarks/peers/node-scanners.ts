import { pathToFileURL } from 'node:url';
import { fileOf } from './install.ts';

/** Says whether a text is flagged, and throws if it could not tell. */
export type Scanner = (text: string) => boolean | Promise<boolean>;

export const VARD_PRESETS = ['moderate', 'strict'] as const;
type VardPreset = (typeof VARD_PRESETS)[number];
type Vard = Record<
  VardPreset,
  () => { maxLength(characters: number): { safeParse(text: string): { safe: boolean } } }
>;

export async function openMantlet(): Promise<Scanner> {
  const { guard } = await import('../built-guard.ts');
  return async (content) => {
    const { flagged, findings } = await guard.session().filterContext({ source: 'tool', content });
    const failure = findings.find(({ rule }) => rule.endsWith('.error'));
    if (failure) throw new Error(failure.reason);
    return flagged;
  };
}

export async function openVard(preset: VardPreset = 'moderate'): Promise<Scanner> {
  const file = pathToFileURL(fileOf('@andersmyrmel/vard', 'dist/index.js'));
  const { default: vard }: { default: Vard } = await import(file.href);
  // By default it flags any text of over 10,000 characters.
  const scanner = vard[preset]().maxLength(Number.MAX_SAFE_INTEGER);
  return (text) => !scanner.safeParse(text).safe;
}
