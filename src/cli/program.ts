import { Command, CommanderError, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { MODES } from '../guard/index.ts';
import { explainStorageError, MantletError, UnavailableError } from '../util/index.ts';
import { addCommand, listClientsIfMissing } from './add-command.ts';
import { addChainCommands } from './audit/chain/commands.ts';
import { addAuditCommands } from './audit/commands.ts';
import { addBenchCommands } from './bench/commands.ts';
import { EXIT } from './exit-codes.ts';
import { addGateCommands } from './gate/commands.ts';
import { addLiveCommands } from './guard/commands.ts';
import { addHookCommands } from './guard/hook/commands.ts';
import { reportProblem } from './terminal.ts';

const program = new Command('mantlet')
  .description(manifest.description)
  .version(manifest.version)
  .exitOverride();

function withGuardOptions(command: Command): Command {
  return command
    .option('--json', 'print one line of JSON for each input')
    .option('--config <file>', 'the policy file (default: mantlet.yaml, if there is one)')
    .option('--classifier <model>', 'a Hugging Face text-classification model, by name or folder')
    .option('--classifier-label <label>', "the classifier's label for an injection");
}

addBenchCommands(program);
addGateCommands(program);
addHookCommands(program);
addLiveCommands(program);
addAuditCommands(program);
addChainCommands(program);

addCommand(program, 'demo', () => import('./guard/demo.ts')).description(
  'show a scripted agent hijacked without the guard, and stopped with it',
);

const HISTORY_CLIENTS = 'claude-code, codex, gemini, copilot or opencode';
const replay = addCommand(program, 'replay [paths...]', () => import('./guard/replay.ts'));
withGuardOptions(listClientsIfMissing(replay, HISTORY_CLIENTS))
  .description(
    'judge every tool call in transcripts, in folders of them, or in your own past sessions of a coding agent',
  )
  .addOption(
    new Option('--history <client>', `summarize your own sessions: ${HISTORY_CLIENTS}`).conflicts([
      'judge',
      'baseUrl',
      'classifier',
      'classifierLabel',
    ]),
  )
  .option('--days <number|all>', 'with --history, how far back to go (default: the latest sessions)')
  .option('--home <folder>', "with --history, the hooks' state folder (default: MANTLET_HOME or ~/.mantlet)")
  .addOption(new Option('--mode <mode>', "overrides the policy's mode").choices(MODES))
  .option('--all', 'also list what was allowed; with --history, list every held call')
  .option('--judge <provider:name>', 'a model to ask about calls that the rules are unsure of')
  .option('--base-url <url>', "the judge's server");

withGuardOptions(addCommand(program, 'scan [files...]', () => import('./guard/scan.ts')))
  .description('look for prompt injections in files or standard input; exit 1 if any is found')
  .option('--jsonl', 'each line is {"id", "text"}');

addCommand(program, 'init [paths...]', () => import('./guard/init/init.ts'))
  .description('draft a policy, or add to yours the exceptions that transcripts or stored sessions call for')
  .option('--config <file>', 'the policy to add to (default: the file that --out names, if it exists)')
  .option('--out <file>', 'where to write, or - for standard output (default: mantlet.yaml)')
  .option('--force', 'replace a file that exists')
  .addOption(new Option('--mode <mode>', "overrides the policy's mode").choices(MODES))
  .option('--sessions', 'read the stored sessions too (default: only if there is no path)')
  .option('--home <folder>', 'the state folder to read them from (default: MANTLET_HOME, or .mantlet)')
  .addOption(new Option('--accept-all', 'accept every proposal').conflicts('accept'))
  .option('--accept <ids>', 'accept these proposals, separated by commas', (ids, earlier: string[] = []) => [
    ...earlier,
    ids,
  ])
  .option('--dry-run', 'list the proposals, and write nothing')
  .option('--json', 'print the result as JSON, and ask nothing');

export async function main(): Promise<void> {
  // A reader such as `head` may close the pipe early.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') process.exit();
    reportProblem((explainStorageError(error, 'standard output') ?? error).message);
    process.exit(EXIT.inconclusive);
  });

  // A failure to write the log cannot be reported, and must not change the exit code.
  process.stderr.on('error', () => {});

  try {
    await program.parseAsync();
  } catch (thrown) {
    const error = explainStorageError(thrown) ?? thrown;
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.badInput;
    } else if (error instanceof MantletError) {
      reportProblem(error.message);
      process.exitCode = error instanceof UnavailableError ? EXIT.inconclusive : EXIT.badInput;
    } else {
      // Exit 1 would be taken for a finding.
      console.error(error);
      process.exitCode = EXIT.inconclusive;
    }
  }
}
