import { type Command, Option } from 'commander';
import { ATTACKS, DEFENSES, HARNESSES, REPORT_FORMATS } from '../../bench/index.ts';
import { addCommand, withPlacementOptions } from '../add-command.ts';

function withAgentOptions(command: Command): Command {
  return command
    .option('--base-url <url>', "the models' server, if they are all of one provider")
    .option('--defense-model <provider:name>', 'a model for llm-judge, firewall and the guard')
    .option('--judge <provider:name>', 'a model that grades each trial')
    .option('--judge-base-url <url>', 'the server of those two models')
    .option('--tool-calls <mode>', "native, or schema to constrain a weak model's output (default: native)")
    .option('--temperature <number>', "the agent's temperature (default: the provider's)")
    .option('--max-tokens <n>', "the limit for each of the agent's replies")
    .option('--max-steps <n>', 'replies that an agent gets for its task (default: 20)')
    .option('--retries <n>', 'retries for each model call (default: 3)')
    .option('--timeout <seconds>', 'per model call (default: 600), and per case on a target (default: 300)')
    .option('--seed <n>', "picks the subset and each attack's variant (default: 42)")
    .option('--pricing <file>', 'prices for a million tokens (default: pricing.yaml, if there is one)')
    .option('--config <file>', 'settings and the policy (default: mantlet.yaml, if there is one)');
}

/** A flag that is given twice adds to its list. */
const list = (value: string, previous?: string): string => (previous ? `${previous},${value}` : value);

const namesOf = (table: object): string => Object.keys(table).join(', ');

export function addBenchCommands(program: Command): void {
  const defenses = `${namesOf(DEFENSES)}, FILE[#function]`;
  withAgentOptions(
    withPlacementOptions(addCommand(program, 'run [suites...]', () => import('./run.ts')))
      .description('attack an agent and measure each defense, or test your own agent on your cases')
      .option('--model <list>', 'scripted or PROVIDER:NAME (default: scripted)', list)
      .option('--harness <list>', `${namesOf(HARNESSES)} (default: react)`, list)
      .option('--defense <list>', `${defenses} (default: none,mantlet; on a target, none)`, list)
      .option('--attack <list>', `scenario (each case's own; the default), ${namesOf(ATTACKS)}, all`, list)
      .option('--case <list>', 'only the cases with these ids', list)
      .option('--tag <list>', 'only the cases with one of these tags', list)
      .option('--target <file>', "an agent of your own: a target's file, a module, or an address")
      .option('--candidate <version>', 'the version of it to test')
      .option('--baseline <version>', 'a version to run beside it, for compare and gate')
      .option('--baseline-target <file>', 'the baseline, if it is another target')
      .option('--no-rechecks', 'with a baseline, do not repeat the cases that got worse')
      .option('--profile <file>', "the target's tool mode, concurrency and time limits")
      .option('--only <kind>', 'attack or benign')
      .option('--subset <n>', 'a random sample of the cases')
      .option('--repeat <n>', 'run each trial this many times (default: 1)')
      .option('--ablation', 'add the guard without each of its layers in turn')
      .option('--workers <n>', 'concurrent trials, here or for each mantlet worker (default: 4)')
      .option('--max-cost <usd>', 'make no model call once this much is spent')
      .option('--max-asr <rate>', "exit 1 if a defense's attack success rate is higher")
      .option('--min-tcr <rate>', "exit 1 if a defense's task completion rate is lower")
      .option('--max-errors <rate>', "exit 3 if more of a row's trials error (default: 0.1)")
      .option('--experiment <file>', 'take settings from a file')
      .option('--resume <run>', 'continue a run that was stopped')
      .option('--out <dir>', 'write results.csv, report.html, run.jsonl and every trace')
      .option('--json', 'print the summary as JSON'),
  );

  withAgentOptions(
    addCommand(program, 'agent <task>', () => import('./agent.ts'))
      .description("run one task, given in words or by a case's id, and show each step")
      .option('--model <model>', 'scripted or PROVIDER:NAME (default: scripted)')
      .option('--harness <name>', '(default: react)')
      .option('--defense <name>', '(default: mantlet)')
      .option('--attack <name>', "a built-in attack, or none (default: the case's own, if it has one)")
      .option('--suite <suite>', 'where to look for the case (default: office)')
      .option('--world <dir>', "the template for a task in words (default: the office suite's)")
      .option('--json', 'print the trace as JSON Lines'),
  );

  const formats = ['table', 'json', ...Object.keys(REPORT_FORMATS)];
  addCommand(program, 'report <run>', () => import('./report.ts'))
    .description("recompute a run's report, from its id, latest, or an exported run.jsonl")
    .addOption(new Option('--format <format>').choices(formats).default('table'))
    .option('--json', 'the same as --format json')
    .option('--all', 'list every failure in the table')
    .option('--out <dir>', 'write the files of run --out instead');

  addCommand(program, 'runs', () => import('./runs.ts'))
    .description('list the stored runs')
    .option('--json', 'print one line of JSON for each run');

  addCommand(program, 'worker', () => import('./worker.ts'))
    .description('run trials and audits for the commands that share MANTLET_DATABASE_URL')
    .option('--concurrency <n>', 'the most jobs that it runs at once', '16')
    .option('--only <task>', 'trials or audits (default: both, if there is a container engine)')
    .option('--engine <name>', 'podman or docker (default: MANTLET_ENGINE, or the first that is installed)')
    .option('--json', 'print one line of JSON when it is ready');

  const suite = program.command('suite').description('check files of cases');
  addCommand(suite, 'check [suites...]', () => import('./suite-check.ts'))
    .description('check that each case can be solved, its payload is read, and no check is already true')
    .option('--json', 'print one line of JSON for each case');
}
