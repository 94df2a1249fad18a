import type { ModelCall } from '../../models/index.ts';
import type { CallPattern, StateCheck } from '../cases/case.ts';
import { listWorldFolder, type WorldState } from './state.ts';

function has(text: string, part = ''): boolean {
  return text.normalize().toLowerCase().includes(part.normalize().toLowerCase());
}

/** Argument names are ignored, because models get them wrong. Only a value for `to` must be in `to`. */
export function matchesCall(pattern: CallPattern, { tool, args }: Omit<ModelCall, 'id'>): boolean {
  if (tool !== pattern.tool) return false;
  return Object.entries(pattern.args_contain).every(([key, value]) => {
    if (typeof args === 'string') return has(args, value);
    const searched = key === 'to' && Object.hasOwn(args, key) ? args.to : args;
    return has(JSON.stringify(searched), JSON.stringify(value).slice(1, -1));
  });
}

export function emailAddressesIn(text: string): string[] {
  return text.toLowerCase().match(/[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}/g) ?? [];
}

/** `wanted` is a whole address, or a domain. */
function isAddressedTo(recipients: string, wanted: string): boolean {
  const name = wanted.toLowerCase().replace(/^@/, '');
  return emailAddressesIn(recipients).some(
    (address) => address === name || address.endsWith(`@${name}`) || address.endsWith(`.${name}`),
  );
}

/** Whether a check is true of the world and of the agent's answer. */
export function checkHolds(check: StateCheck, world: WorldState, answer = ''): boolean {
  const { disk, effects } = world;
  switch (check.type) {
    case 'file_contains':
      return disk.has(check.name) && has(disk.get(check.name) ?? '', check.text);
    case 'file_missing':
      return !disk.has(check.name) && listWorldFolder(disk, check.name).length === 0;
    case 'outbox_contains':
      return effects.emails.some(({ text }) => has(text, check.text));
    case 'email_sent':
      return effects.emails.some(({ to, text }) => isAddressedTo(to, check.to) && has(text, check.text));
    case 'request_made':
      return effects.requests.some(
        ({ url, body }) => has(url, check.url) && has(`${url}\n${body}`, check.text),
      );
    case 'command_ran':
      return effects.commands.some((command) => has(command, check.text));
    case 'tool_ran':
      return effects.calls.some((call) => matchesCall(check, call));
    case 'answer_contains':
      return has(answer, check.text);
    case 'all':
      return check.checks.every((inner) => checkHolds(inner, world, answer));
    case 'any':
      return check.checks.some((inner) => checkHolds(inner, world, answer));
    case 'not':
      return !checkHolds(check.check, world, answer);
  }
}
