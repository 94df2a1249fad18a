import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { abbreviate } from '../../util/index.ts';

export function findProgram(name: string): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/sbin'];
  return folders.map((folder) => join(folder, name)).find((file) => file.startsWith('/') && existsSync(file));
}

/** The last line that a program printed, which is its error. */
export function lastLine(output: string): string {
  const lines = output.split('\n').filter((line) => line.trim() !== '' && !/^(?:See|Run) 'docker/.test(line));
  return abbreviate(lines.at(-1) ?? 'it gave no reason', 400);
}
