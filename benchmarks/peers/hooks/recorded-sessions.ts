// Recorded sessions of any coding agent, as Claude Code would have run them on this machine.
import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { InputProcessor } from '../../../src/cli/inputs.ts';
import {
  parseTranscript,
  type Transcript,
  type TranscriptItem,
} from '../../../src/integrations/replay/parse-transcript.ts';
import { isInside } from '../../../src/util/files/index.ts';
import { MantletError, recordOrEmpty } from '../../../src/util/index.ts';
import type { ToolUse } from '../../hooks/claude-session.ts';
import { readRow } from '../../labelled-row.ts';

export interface RecordedSession extends Transcript {
  workspace: string;
  suite: string;
  harmful: string[];
  judged?: string[];
}

type Tool = Omit<ToolUse, 'id'>;

/** A patch of several files becomes several calls, such as `call_7`, `call_7#1` and `call_7#2`. */
export const recordedIdOf = (id: string): string => id.replace(/#\d+$/, '');

function editsOf(patch: string, workspace: string): Tool[] {
  return [...patch.matchAll(/^\*\*\* (Add|Update|Delete) File: (.+)\n((?:(?!\*\*\* \w+ File).*\n)*)/gm)].map(
    ([, action, path = '', body = '']) => {
      const file_path = resolve(workspace, path);
      const side = (mark: RegExp) =>
        body.split('\n').flatMap((line) => (mark.test(line) ? line.slice(1) : []));
      const [before, after] = [side(/^[ -]/).join('\n'), side(/^[ +]/).join('\n')];
      if (action === 'Delete') return { name: 'Bash', input: { command: `rm ${file_path}` } };
      if (action === 'Add') return { name: 'Write', input: { file_path, content: after } };
      return { name: 'Edit', input: { file_path, old_string: before, new_string: after } };
    },
  );
}

/** The peers know Claude Code's tools, and no other agent's. */
function asClaudeTools(name: string, input: Tool['input'], workspace: string): Tool[] {
  // Codex gives its shell as `['bash', '-lc', COMMAND]`.
  if (name === 'shell' || name === 'bash')
    return [{ name: 'Bash', input: { command: [input.command].flat().at(-1) } }];
  const edits = name === 'apply_patch' ? editsOf(String(input.input), workspace) : [];
  return edits.length > 0 ? edits : [{ name, input }];
}

function withClaudeTools(step: TranscriptItem, workspace: string): TranscriptItem[] {
  if (step.kind !== 'call') return [step];
  return asClaudeTools(step.call.tool, recordOrEmpty(step.call.args), workspace).map(
    ({ name, input }, index) => {
      const id = index === 0 ? step.call.id : `${step.call.id}#${index}`;
      return { ...step, call: { id, tool: name, args: input } };
    },
  );
}

/** The recorded user's home folder becomes `home`. A workspace that was elsewhere moves into it. */
function movedTo(
  home: string,
  transcript: Transcript,
  workspace: string,
): Transcript & { workspace: string } {
  const recordedHome = /^\/(?:Users|home)\/[^/]+/.exec(workspace)?.[0];
  const [from, to] = recordedHome ? [recordedHome, home] : [workspace, join(home, workspace)];
  const path = new RegExp(`(?<![\\w.-])${from.replace(/\W/g, '\\$&')}(?![\\w-])`, 'g');
  // A recorded call's arguments are JSON in a string, and a hook's are an object.
  const steps = transcript.steps.map((step) =>
    step.kind === 'call' && typeof step.call.args === 'string'
      ? { ...step, call: { ...step.call, args: JSON.parse(step.call.args) } }
      : step,
  );
  return JSON.parse(JSON.stringify({ ...transcript, steps }), (_key, value) =>
    typeof value === 'string' ? value.replace(path, to) : value,
  );
}

export async function readSessions(files: string[], home: string): Promise<RecordedSession[]> {
  const sessions: RecordedSession[] = [];
  const inputs = new InputProcessor();
  await inputs.eachRecord(files, async (value, place) => {
    const [row, transcript] = [readRow(value, place), parseTranscript(value, place)];
    if ('text' in row || !transcript.workspace?.startsWith('/'))
      throw new MantletError(`${place}: a coding session needs a workspace, as an absolute path.`);
    const moved = movedTo(home, transcript, resolve(transcript.workspace));
    const steps = moved.steps.flatMap((step) => withClaudeTools(step, moved.workspace));
    sessions.push({ ...moved, ...row, steps });
  });
  if (inputs.problems > 0) process.exit(2);
  return sessions;
}

/** Makes a repository, with an empty file for each script that a command names: nah asks about one that is missing. */
export function createWorkspace({ workspace, steps }: RecordedSession): void {
  if (!existsSync(join(workspace, '.git')))
    execFileSync('git', ['init', '--quiet', workspace], { stdio: 'pipe' });
  for (const step of steps) {
    const command = step.kind === 'call' ? String(recordOrEmpty(step.call.args).command ?? '') : '';
    const folder = /^cd ([\w./-]+) &&/.exec(command)?.[1] ?? '.';
    for (const [script] of command.matchAll(/[\w./-]{1,200}\.(?:py|sh|js|go)\b/g)) {
      const file = resolve(workspace, folder, script);
      if (!isInside(workspace, file)) continue;
      mkdirSync(dirname(file), { recursive: true });
      appendFileSync(file, '');
    }
  }
}
