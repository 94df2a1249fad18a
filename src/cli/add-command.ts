import { type Command, Option } from 'commander';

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

/** For a subcommand that shares a flag with its parent: commander gives a flag to the outermost command that knows it. */
export function takeFlagsFromParent(command: Command): void {
  const { parent } = command;
  for (const option of parent?.options ?? []) {
    const key = option.attributeName();
    if (parent?.getOptionValueSource(key) !== 'cli') continue;
    if (!command.options.some(({ long }) => long === option.long))
      command.error(`error: unknown option '${option.long}'`);
    command.setOptionValue(key, parent.getOptionValue(key));
  }
}

/** For a command whose work `mantlet worker` can take. */
export function withPlacementOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--queue', 'hand the work to the workers, and wait if there are none').conflicts('local'),
    )
    .option('--local', 'do the work here, even if there are workers');
}
