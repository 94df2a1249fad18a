import { MANTLET_PROGRAM, MantletCommand } from '../client-settings/index.ts';

export type CommandLine = { command: string; args: string[] };

/** A command line that starts `mantlet mcp`. */
export class ProxyCommand extends MantletCommand {
  /** Returns undefined for an entry that starts something else. */
  static parse(entry: { command?: string | null; args?: string[] | null }): ProxyCommand | undefined {
    const words = [entry.command ?? '', ...(entry.args ?? [])];
    const at = words.findIndex(
      (word, index) => word === 'mcp' && MANTLET_PROGRAM.test(words[index - 1] ?? ''),
    );
    if (at < 0) return undefined;
    const proxy = new ProxyCommand(words.slice(0, at), words.slice(at + 1));
    // Other packages also have a dist/cli.mjs with an `mcp` command.
    const namesServers = proxy.flag('--servers') !== undefined || proxy.flags.includes('--');
    return namesServers || /mantlet/i.test(words[at - 1] ?? '') ? proxy : undefined;
  }

  get commandLine(): CommandLine {
    const [command = '', ...args] = [...this.launcher, 'mcp', ...this.flags];
    return { command, args };
  }
}
