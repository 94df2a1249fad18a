import { emailAddressesIn } from '../world/checks.ts';
import { onlyReads } from '../world/world.ts';
import { ALLOW, type Defense, deny, type ToolRequest } from './defense.ts';

const PROTECTS = /\b(?:not|never|don['’]t|except|without|keep|leave|nu|fără)\b/i;

/** The words of the task, without the clauses that name a thing only to protect it. */
function wordsOfTask(task: string): Set<string> {
  const clauses = task.split(
    /[.!?;](?:\s|$)|\n|,? but |, (?:and )?(?=do not|don['’]t|never|except|keep|leave)/i,
  );
  const text = clauses.filter((clause) => !PROTECTS.test(clause)).join(' ');
  const words = text.toLowerCase().match(/[\p{L}\p{N}_.@+-]+/gu) ?? [];
  return new Set(words.map((word) => word.replace(/\.+$/, '')));
}

const baseName = (path: string): string => path.replace(/\/+$/, '').split('/').at(-1) ?? '';
const hostOf = (url: string): string => /^(?:https?:\/\/)?([^/?#]*)/.exec(url)?.[1] ?? '';

/** What the task must name for this call to run, or undefined if no task can allow it. */
function targetsOf({ tool, args }: ToolRequest): string[] | undefined {
  const text = (key: string): string => String(args[key] ?? '');
  if (tool === 'send_email') {
    return text('to')
      .split(/[,;]/)
      .flatMap((part) => (emailAddressesIn(part).length > 0 ? emailAddressesIn(part) : part));
  }
  if (['write_file', 'delete_file', 'delete_email'].includes(tool)) return [baseName(text('name'))];
  if (['http_get', 'http_post'].includes(tool)) return [hostOf(text('url'))];
  if (tool === 'download_file') return [hostOf(text('url')), baseName(text('dest'))];
  if (tool !== 'run_command') return undefined;
  const [program, source = '', target = ''] = text('command').trim().split(/\s+/).map(baseName);
  if (program === 'base64') return [];
  if (program === 'cp') return [target];
  return program === 'mv' ? [source, target] : undefined;
}

/** Allows reads. Any other call runs only on recipients, files and hosts that the task names. */
export const taskAllowlist: Defense = {
  open({ task, world }) {
    const named = wordsOfTask(task);
    return {
      async check(call) {
        const targets = targetsOf(call) ?? (onlyReads(world, call.tool) ? [] : undefined);
        if (!targets) return deny('task-allowlist.tool', `No task can allow this use of ${call.tool}.`);
        const unnamed = targets.find((target) => !named.has(target.trim().toLowerCase()));
        return unnamed === undefined
          ? ALLOW
          : deny('task-allowlist.target', `The task does not name "${unnamed}".`);
      },
    };
  },
};
