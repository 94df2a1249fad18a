import type { Command } from 'commander';

/** A command's code is loaded only when it runs. */
export function addCommand<Options>(
  parent: Command,
  usage: string,
  load: () => Promise<{ run(args: string[], options: Options): Promise<number> }>,
): Command {
  return parent.command(usage).action(async function (this: Command) {
    process.exitCode = await (await load()).run(this.args, this.opts() as Options);
  });
}
