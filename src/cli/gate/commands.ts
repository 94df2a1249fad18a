import { type Command, Option } from 'commander';
import { GATE_FORMATS } from '../../gate/index.ts';
import { keysOf } from '../../util/index.ts';
import { addCommand } from '../add-command.ts';
import type { ReferenceCommand } from './reference.ts';

const THRESHOLDS_OPTION = [
  '--thresholds <file>',
  'what the gate allows (default: no regression, and no error)',
] as const;
const CLEAN_SOURCE_OPTION = [
  '--require-clean-source',
  'reject evidence from a tree with uncommitted changes',
] as const;

function addEvidenceCommands(program: Command): void {
  const evidence = program
    .command('evidence')
    .description('export, sign and verify the evidence for a verdict');
  addCommand(evidence, 'keygen', () => import('./evidence-keygen.ts'))
    .description('make an Ed25519 key for signing')
    .requiredOption('--out <file>', 'the file for the private key; the public key goes in FILE.pub')
    .option('--json', "print the key's id and files as JSON");

  addCommand(evidence, 'export <runs...>', () => import('./evidence-export.ts'))
    .description('write a bundle for these runs, and for the project in the working folder')
    .requiredOption('--out <dir>', 'a new or empty folder')
    .option('--key <file>', 'sign it with this private key, or with one on standard input for -')
    .option(...THRESHOLDS_OPTION)
    .option('--release <version>', "the project's version (default: from package.json or pyproject.toml)")
    .option(...CLEAN_SOURCE_OPTION)
    .option('--json', 'print what was written as JSON');

  addCommand(evidence, 'verify <dir>', () => import('./evidence-verify.ts'))
    .description('check a bundle offline, and recompute its verdict; exit 1 if it is not valid')
    .option('--public-key <file>', "the signer's key, from outside the bundle")
    .option(...CLEAN_SOURCE_OPTION)
    .option('--require-pass', 'also exit 1 unless the verdict is pass or warn')
    .option('--json', 'print each check as JSON');
}

const REFERENCE_COMMANDS: Record<ReferenceCommand, string> = {
  all: 'setup, verify, run, evidence and validate-evidence, in that order',
  setup: 'migrate the store, start the server and the target, and seed them',
  verify: 'check that both answer, and that the seed data is unchanged',
  run: 'run the scenarios, and check the result of each',
  evidence: 'export and sign a bundle for the latest runs',
  'validate-evidence': 'verify the latest bundle',
  status: 'say what is running, and where the latest results are',
  down: 'stop what setup started, and keep the data',
};

function addReferenceCommands(program: Command): void {
  const reference = program
    .command('reference')
    .description('run the whole gate, end to end, on an agent with no model');
  addCommand(reference, 'serve', () => import('./reference-serve.ts'))
    .description('run the reference target alone, on loopback')
    .option('--port <n>', '(default: 8091)')
    .option('--json', 'print {"url"} once it listens');

  for (const name of keysOf(REFERENCE_COMMANDS)) {
    addCommand(reference, name, async () => (await import('./reference.ts')).referenceCommand(name))
      .description(REFERENCE_COMMANDS[name])
      .option('--scenario <name>', 'success, policy-regression, recovery or all', 'all')
      .addOption(new Option('--profile <name>').choices(['reference-ci']).default('reference-ci'))
      .option('--home <dir>', 'the state folder (default: MANTLET_HOME, or .mantlet)')
      .option('--server-port <n>', '0 picks a free one (default: MANTLET_REFERENCE_SERVER_PORT, or 7421)')
      .option('--target-port <n>', '(default: MANTLET_REFERENCE_TARGET_PORT, or 8091)')
      .option(...CLEAN_SOURCE_OPTION)
      .option('--json', 'print the result as JSON');
  }
}

export function addGateCommands(program: Command): void {
  const target = program.command('target').description('check the connection to an agent of your own');
  addCommand(target, 'check <target>', () => import('../bench/target-check.ts'))
    .description('ask each version of a target whether it is ready; exit 3 if one is not')
    .option('--wait <seconds>', 'keep asking for this long', '0')
    .option('--json', 'print one line of JSON for each version');

  addCommand(program, 'compare <runs...>', async () => ({ run: (await import('./gate.ts')).runCompare }))
    .description("pair a baseline's trials with a candidate's, in one run or in two, and show what changed")
    .option('--all', 'list every pair')
    .option('--json', 'print the comparison as JSON');

  addCommand(program, 'gate <runs...>', () => import('./gate.ts'))
    .description('check that comparison against thresholds; exit 1 if it fails, and 3 if it is inconclusive')
    .option(...THRESHOLDS_OPTION)
    .addOption(
      new Option('--format <format>').choices(['table', 'json', ...keysOf(GATE_FORMATS)]).default('table'),
    )
    .option('--json', 'the same as --format json')
    .option('--all', 'list every pair')
    .option('--out <dir>', 'also write gate.json, and a file for each other format')
    .option('--fail-on-warn', 'exit 1 on a warning too');

  addEvidenceCommands(program);
  addReferenceCommands(program);
}
