import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { packageFile } from '../../util/files/index.ts';

/** A word of a command line that starts Mantlet. */
export const MANTLET_PROGRAM = /(?:^|[\\/])(?:mantlet(?:@[^\\/]*|\.cmd|\.exe)?|dist[\\/]cli\.[cm]js)$/i;

/** Where npx, bunx, `pnpm dlx` and `yarn dlx` put a package that they fetch for one run. */
const TEMPORARY_CACHE = /[\\/](?:_npx|dlx|dlx-\d+|bunx-\d+-[^\\/]+)[\\/]/;

/** Homebrew and Snap delete a version's folder at an upgrade, and keep a link to the current one. */
function lastingPathOf(node: string): string {
  const link = node
    .replace(/\/Cellar\/([^/]+)\/[^/]+\//, '/opt/$1/')
    .replace(/^(\/snap\/[^/]+)\/\d+\//, '$1/current/');
  return existsSync(link) ? link : node;
}

/** Starts this copy of Mantlet. The paths are absolute, since a client has its own PATH and working folder. */
export function ownLauncher(): string[] {
  return [lastingPathOf(process.execPath), packageFile('dist', 'cli.cjs')];
}

/** A command line, in a client's settings, that starts one of Mantlet's commands. */
export class MantletCommand {
  /** `launcher` holds the words before the command's name, such as Node and Mantlet's script, and `flags` those after. */
  constructor(
    readonly launcher: string[],
    readonly flags: string[],
  ) {}

  get isInNpxCache(): boolean {
    return this.launcher.some((path) => TEMPORARY_CACHE.test(path));
  }

  /** The absolute paths of Node and Mantlet that no longer exist. */
  get missingPaths(): string[] {
    return this.launcher.filter((path) => isAbsolute(path) && !existsSync(path));
  }

  flag(name: string): string | undefined {
    const at = this.indexOf(name);
    return this.flags[at] === name ? this.flags[at + 1] : this.flags[at]?.slice(name.length + 1);
  }

  /** Leaves the flag as it is if `value` is undefined. */
  setFlag(name: string, value: string | undefined): void {
    if (value === undefined || value === this.flag(name)) return;
    const at = this.indexOf(name);
    if (at < 0) this.flags.push(name, value);
    else this.flags.splice(at, this.flags[at] === name ? 2 : 1, name, value);
  }

  private indexOf(name: string): number {
    const own = this.flags.includes('--') ? this.flags.slice(0, this.flags.indexOf('--')) : this.flags;
    return own.findLastIndex((flag) => flag === name || flag.startsWith(`${name}=`));
  }
}
