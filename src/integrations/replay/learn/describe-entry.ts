import { abbreviate } from '../../../util/index.ts';
import type { LearnedEntry } from './choose-entries.ts';

const quoted = (text: string): string => `"${abbreviate(text, 80)}"`;

function scopeOf({ argument, value, destination, command, args }: LearnedEntry): string {
  if (args) return 'with exactly these arguments';
  if (command) return `with a command that begins ${quoted(command)}`;
  const name = argument === undefined ? 'a value' : `its ${quoted(argument)}`;
  if (value) return `when ${name} is ${quoted(value)}`;
  if (!destination) return 'with any arguments';
  return `when ${name} is ${destination.includes('/') ? 'any link under' : 'any address at'} ${quoted(destination)}`;
}

/** Says in one sentence which calls an entry covers. It quotes untrusted text. */
export function describeEntry(entry: LearnedEntry): string {
  const condition = entry.when ? ', unless untrusted text prompts the call' : '';
  return `Waives ${entry.rule} for ${abbreviate(entry.tool, 80)} ${scopeOf(entry)}${condition}.`;
}
