import { Command } from 'commander';
import { vi } from 'vitest';
import { addSetupCommands } from '../../src/cli/guard/commands.ts';
import { addHookCommands } from '../../src/cli/guard/hook/commands.ts';

/**
 * Runs `doctor`, or `install` or `uninstall` of `mcp` or `hook`, in this process, with none of this shell's settings. It is several
 * times cheaper than `runMantlet`, but an error is thrown and not printed, and two cannot run at once.
 */
export async function runSetupCommand(words: string | string[], { cwd, env }: { cwd: string; env: object }) {
  const program = new Command().exitOverride();
  addSetupCommands(program, program.command('mcp'));
  addHookCommands(program);
  const startFolder = process.cwd();
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  for (const name of Object.keys({ ...process.env, ...env }))
    if (name !== 'PATH') vi.stubEnv(name, env[name]);
  process.chdir(cwd);
  try {
    await program.parseAsync(typeof words === 'string' ? words.split(' ') : words, { from: 'user' });
    const stdout = write.mock.calls.map(([text]) => text).join('');
    return { status: process.exitCode, stdout, json: () => JSON.parse(stdout) };
  } finally {
    process.exitCode = undefined;
    process.chdir(startFolder);
    vi.unstubAllEnvs();
    write.mockRestore();
  }
}
