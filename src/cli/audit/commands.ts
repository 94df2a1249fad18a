import type { Command } from 'commander';
import { addCommand, takeFlagsFromParent, withPlacementOptions } from '../add-command.ts';

const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function withAuditorOptions(command: Command): Command {
  return command
    .option('--engine <name>', 'podman or docker (default: MANTLET_ENGINE, or the first that is installed)')
    .option('--model <provider:name>', 'writes the questions (default: MANTLET_MODEL, or the built-in bank)')
    .option('--base-url <url>', "that model's server")
    .option('--questions <n>', 'how many, besides the three injection probes', '5')
    .option('--seed <n>', 'picks the questions from the bank (default: at random)')
    .option('--allow-private', 'let a declared name resolve to a private address')
    .option('--resolve <name=address[:port]>', 'use this address for a name; repeatable', repeatable)
    .option('--key <file>', 'sign the evidence with this key (default: audit.key in the state folder)');
}

export function withAgentOptions(command: Command): Command {
  return command
    .option(
      '--env <name[=value]>',
      "a variable for the agent (default value: this environment's); repeatable",
      repeatable,
    )
    .option('--no-pull', "use the engine's local image");
}

export function addAuditCommands(program: Command): void {
  const audit = addCommand(program, 'audit [manifest]', () => import('./audit.ts'))
    .description('run an untrusted agent in a sandbox, and judge what it did; exit 1 unless it passes')
    .option('--name <name>', 'the name that the manifest must have')
    .option('--url <url>', 'check only the protocol, against an agent that is already running');
  withPlacementOptions(withAuditorOptions(withAgentOptions(audit)))
    .option('--out <dir>', 'also write the evidence to this new or empty folder')
    .option('--json', 'print the report as JSON');

  addCommand(audit, 'init [dir]', () => import('./audit-init.ts'))
    .description('write a server, a Dockerfile and a manifest for a new agent')
    .hook('preAction', takeFlagsFromParent)
    .option('--name <name>', "the agent's name (default: the folder's)")
    .option('--json', 'print what was written as JSON');
}
