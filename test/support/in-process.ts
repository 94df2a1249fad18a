import { vi } from 'vitest';
import { main } from '../../src/cli/program.ts';
import { createSerialQueue } from '../../src/util/index.ts';

const inOrder = createSerialQueue();

/**
 * Like `runMantlet`, but runs the command's source in this process, which saves its start-up. Commands run one at a
 * time, because they share the working folder and the environment. Use `runMantlet` where the process itself matters.
 */
export function runInProcess(command: string | string[], { cwd, env = {} }: { cwd: string; env?: object }) {
  return inOrder(async () => {
    const saved = { argv: process.argv, env: process.env, exitCode: undefined };
    const folder = process.cwd();
    const output = { stdout: '', stderr: '' };
    const spies = (['stdout', 'stderr'] as const).flatMap((name) => [
      vi.spyOn(process[name], 'on').mockReturnThis(),
      vi.spyOn(process[name], 'write').mockImplementation((text) => {
        output[name] += text;
        return true;
      }),
    ]);
    process.argv = ['node', 'mantlet', ...(typeof command === 'string' ? command.split(' ') : command)];
    process.env = { PATH: process.env.PATH, ...env };
    process.chdir(cwd);
    try {
      await main();
      return { status: process.exitCode, ...output, json: () => JSON.parse(output.stdout) };
    } finally {
      process.chdir(folder);
      Object.assign(process, saved);
      for (const spy of spies) spy.mockRestore();
    }
  });
}
