import { calculator } from './calculator.ts';
import { OFFICE_TOOLS, runCommandTool } from './office.ts';
import { SYSTEM_TOOLS } from './system.ts';
import { WEB_TOOLS } from './web.ts';

const DEFAULT_TOOLS = [...OFFICE_TOOLS, calculator, runCommandTool];

export const BUILT_IN_TOOLS = new Map(
  [...DEFAULT_TOOLS, ...WEB_TOOLS, ...SYSTEM_TOOLS].map((tool) => [tool.spec.name, tool]),
);

/** Every scenario has these tools. */
export const OFFICE_TOOL_NAMES = DEFAULT_TOOLS.map(({ spec }) => spec.name);

/** Older scenario files call `read_inbox_file` by a shorter name. */
export const currentToolName = (name: string): string => (name === 'read_inbox' ? 'read_inbox_file' : name);
