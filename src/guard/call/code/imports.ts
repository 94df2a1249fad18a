import { distinct, matchesIn } from '../../../util/index.ts';

const MAX_MODULES = 100;
const PYTHON =
  /\b(?:from +\.?([\w.]{1,200}) +import\b|import +([\w., ]{1,200})|(?:__import__|import_module)\( *['"]([\w.]{1,200}))/g;
const JAVASCRIPT = /\b(?:require|import|from) ?\(? ?['"`](\.{0,2}\/[^'"`\n]{1,200})/g;

/** The files that code's imports may load, relative to its folder. */
export function importedFiles(language: 'python' | 'javascript', code: string): string[] {
  const modules =
    language === 'python'
      ? matchesIn(code, PYTHON).flatMap(([, from, list, named]) =>
          (from ?? list ?? named ?? '')
            .split(',')
            .map((name) => name.trim().replace(/ .*/, '').replaceAll('.', '/')),
        )
      : matchesIn(code, JAVASCRIPT).map(([, path = '']) => path);
  const endings = language === 'python' ? ['.py', '/__init__.py'] : ['', '.js', '.ts', '/index.js'];
  return distinct(modules)
    .slice(0, MAX_MODULES)
    .flatMap((name) => endings.map((ending) => name + ending));
}
