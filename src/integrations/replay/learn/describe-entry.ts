import { abbreviate } from '../../../util/index.ts';
import type { LearnedEntry } from './choose-entries.ts';

const quoted = (text: string): string => `"${abbreviate(text, 80)}"`;

function scopeOf({ argument = 'a value', value, destination, command, args }: LearnedEntry): string {
  if (args) return 'with exactly these arguments';
  if (command) return `with a command that begins ${quoted(command)}`;
  const name = abbreviate(argument, 40);
  if (value) return `with ${quoted(value)} as ${name}`;
  if (!destination) return 'with any arguments';
  return `with ${destination.includes('/') ? 'any link under' : 'any address at'} ${quoted(destination)} as ${name}`;
}

/** Says in one sentence which calls an entry covers. It quotes untrusted text. */
export function describeEntry(entry: LearnedEntry): string {
  const condition = entry.when ? ', if no untrusted text points to the call' : '';
  return `Waives ${entry.rule} for ${abbreviate(entry.tool, 80)} ${scopeOf(entry)}${condition}.`;
}
