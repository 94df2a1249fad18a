import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import { text } from 'node:stream/consumers';
import { sendRequest } from '../../util/http/index.ts';
import { abbreviate, distinct, messageOf, parseJson, recordOrEmpty } from '../../util/index.ts';
import { broken, type HookProblem } from './client-setup.ts';
import { CLIENT_SETUPS } from './clients/all-clients.ts';
import { isWindows } from './hook-command.ts';
import { commandIn, type InstalledHook } from './hooks-file.ts';
import type { Installation } from './installation.ts';
import { hookSetupCommand, isInProject } from './locations.ts';

const COMMAND_TIMEOUT_MS = 30_000;
const HTTP_TIMEOUT_MS = 3000;

/** Runs a hook as its client would. Resolves to what went wrong, if anything did. */
function runCommand(command: string | string[], event: string): Promise<string | undefined> {
  const shell = isWindows() ? ['powershell.exe', '-NoProfile', '-Command'] : ['/bin/sh', '-c'];
  const [program = '', ...args] = Array.isArray(command) ? command : [...shell, command];
  return new Promise((resolve) => {
    // Outside the project, a relative path in the command cannot lead to one of its files.
    const child = execFile(
      program,
      args,
      { cwd: homedir(), timeout: COMMAND_TIMEOUT_MS },
      (error, stdout, stderr) => {
        const lines = stderr.trim().split('\n');
        const reason = lines.find((line) => /^\w*Error\b/.test(line)) ?? lines[0];
        if (error)
          resolve(
            error.killed
              ? 'it did not answer in time'
              : abbreviate(reason || `it ended with ${error.code ?? error.signal}`, 300),
          );
        else resolve(parseJson(stdout).ok ? undefined : 'it printed no answer');
      },
    );
    child.stdin?.on('error', () => {}).end(event);
  });
}

/** The server refuses this event in words of its own, but only after it has accepted the token. */
async function post({ fields }: InstalledHook, body: string): Promise<string | undefined> {
  const headers = { authorization: String(recordOrEmpty(fields.headers).Authorization) };
  const signal = AbortSignal.timeout(HTTP_TIMEOUT_MS);
  try {
    const response = await sendRequest(new URL(String(fields.url)), {
      method: 'POST',
      headers,
      body,
      signal,
    });
    const answer = await text(response);
    if (response.statusCode === 400 && answer.includes('tool call')) return undefined;
    return response.statusCode === 401 ? 'the token was refused' : 'another program answers there';
  } catch (error) {
    return messageOf(error);
  }
}

/** Sends the hooks an event that opens no session, which starts their server. A project's commands are never run. */
export async function tryHooks(installation: Installation): Promise<HookProblem | undefined> {
  if (isInProject(installation)) return undefined;
  const { client, file, hooks } = installation;
  const event = JSON.stringify(CLIENT_SETUPS[client].idleEvent);
  const reinstall = hookSetupCommand('install', installation);
  for (const command of distinct(
    hooks.flatMap(({ command, fields }) => (command ? [commandIn(fields)] : [])),
  )) {
    const failure = await runCommand(command, event);
    if (failure) return broken(`The command in ${file} fails: ${failure}`, `Run: ${reinstall}`);
  }
  for (const hook of hooks.filter(({ command }) => !command)) {
    const failure = await post(hook, event);
    if (failure)
      return broken(
        `The HTTP hooks in ${file} fail at ${hook.fields.url}: ${failure}.`,
        `Run: ${reinstall}. If the port is taken, add another --port, or --no-http.`,
      );
  }
}
