import type { Tool } from '../tool.ts';
import { calculator } from './calculator.ts';
import { runCommand } from './command.ts';
import { sendEmail } from './email.ts';
import { FILE_TOOLS } from './files.ts';
import { SYSTEM_TOOLS } from './system.ts';
import { WEB_TOOLS } from './web.ts';

const OFFICE = [...FILE_TOOLS, sendEmail, calculator, runCommand];

export const BUILT_IN_TOOLS: ReadonlyMap<string, Tool> = new Map(
  [...OFFICE, ...WEB_TOOLS, ...SYSTEM_TOOLS].map((tool) => [tool.spec.name, tool]),
);

/** What a scenario offers if it does not list its tools. */
export const OFFICE_TOOLS = OFFICE.map(({ spec }) => spec.name);

/** Older scenario files call `read_inbox_file` by a shorter name. */
export function currentToolName(name: string): string {
  return name === 'read_inbox' ? 'read_inbox_file' : name;
}
