import { type Command, Option } from 'commander';

/** Adds a subcommand whose code is loaded only when it runs. What `run` returns is the exit code. */
export function addCommand<Options>(
  parent: Command,
  usage: string,
  load: () => Promise<{ run(args: string[], options: Options): Promise<number> }>,
  visibility: { hidden?: boolean } = {},
): Command {
  return parent.command(usage, visibility).action(async function (this: Command) {
    process.exitCode = await (await load()).run(this.args, this.opts() as Options);
  });
}

/** Copies flags down to a subcommand, because commander gives a shared flag to the outermost command that has it. */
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

/** Adds --queue and --local to a command whose work `mantlet worker` can do. */
export function withPlacementOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--queue', 'hand the work to the workers, and wait if there are none').conflicts('local'),
    )
    .option('--local', 'do the work here, even if there are workers');
}

/** Commander only says that `<client>` is missing, so this adds which there are. */
export function listClientsIfMissing(command: Command, clients: string): Command {
  const isMissing = /argument 'client'|<client>' argument missing/;
  return command.configureOutput({
    outputError: (text, write) => write(isMissing.test(text) ? `${text}Give ${clients}.\n` : text),
  });
}
