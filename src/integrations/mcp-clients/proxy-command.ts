import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';

export type CommandLine = { command: string; args: string[] };

const MANTLET = /(?:^|[\\/])(?:mantlet(?:@[^\\/]*|\.cmd|\.exe)?|dist[\\/]cli\.mjs)$/i;

/** A command line that starts `mantlet mcp`. */
export class ProxyCommand {
  /** `launcher` holds the arguments before `mcp`, such as Mantlet's script or those of npx, and `flags` the rest. */
  constructor(
    private readonly command: string,
    private readonly launcher: string[],
    readonly flags: string[],
  ) {}

  /** Returns undefined for an entry that starts something else. */
  static parse(entry: { command?: string | null; args?: string[] | null }): ProxyCommand | undefined {
    const [command, args] = [entry.command ?? '', entry.args ?? []];
    const at = args.findIndex((arg, index) => arg === 'mcp' && MANTLET.test(args[index - 1] ?? command));
    if (at < 0) return undefined;
    const proxy = new ProxyCommand(command, args.slice(0, at), args.slice(at + 1));
    // Other packages also have a dist/cli.mjs with an `mcp` command.
    const namesServers = proxy.flag('--servers') !== undefined || proxy.flags.includes('--');
    return namesServers || /mantlet/i.test(args[at - 1] ?? command) ? proxy : undefined;
  }

  get commandLine(): CommandLine {
    return { command: this.command, args: [...this.launcher, 'mcp', ...this.flags] };
  }

  get isInNpxCache(): boolean {
    return this.launcher.some((path) => /[\\/]_npx[\\/]/.test(path));
  }

  /** The absolute paths of Node and Mantlet that no longer exist. */
  get missingPaths(): string[] {
    return [this.command, ...this.launcher].filter((path) => isAbsolute(path) && !existsSync(path));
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
