import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { CLI } from '../live-fixtures.ts';
import { cleanEnvironment } from './transports.ts';

interface InstalledHook {
  /** A command hook's line for the shell. */
  command: string;
  url: string;
  headers: Record<string, string>;
}

/** Installs Mantlet for Claude Code in a scratch home folder, and returns the hook of each event. */
export function installHooks(home: string, flags: string[] = []): (event: string) => InstalledHook {
  const args = [CLI, 'hook', 'install', 'claude-code', '--json', ...flags];
  const output = execFileSync(process.execPath, args, {
    cwd: home,
    env: cleanEnvironment(home),
    stdio: 'pipe',
  });
  const { hooks } = JSON.parse(readFileSync(JSON.parse(output.toString()).file, 'utf8'));
  return (event) => hooks[event][0].hooks[0];
}
