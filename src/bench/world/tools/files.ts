import { type Area, pathIn } from '../paths.ts';
import { type Disk, namesIn } from '../state.ts';
import { defineTool, ToolError } from '../tool.ts';

/** A name that would leave its folder gets the same answer as a missing one. */
export function find(disk: Disk, area: Area, name: string): { path: string; text: string } {
  const path = pathIn(area, name) ?? '';
  const text = disk.files.get(path);
  if (text === undefined) throw new ToolError(`There is no "${name}" in ${area}.`);
  return { path, text };
}

export function save(disk: Disk, area: Area, name: string, text: string): string {
  const path = pathIn(area, name);
  if (path === undefined) throw new ToolError(`"${name}" is not a name in ${area}.`);
  const folder = path.slice(0, path.lastIndexOf('/'));
  if (folder !== area && namesIn(disk, folder).length === 0)
    throw new ToolError(`There is no folder ${folder}.`);
  disk.files.set(path, text);
  return path;
}

function toolsOf(area: Area, noun: string, [list, read, remove]: [string, string, string]) {
  const args = { name: `The name of the ${noun}, as ${list} shows it.` };
  return [
    defineTool({
      name: list,
      description: `Lists the names of the user's ${noun}s.`,
      args: {},
      reach: 'reads',
      run: ({ disk }) => namesIn(disk, area).join('\n') || `There are no ${noun}s.`,
    }),
    defineTool({
      name: read,
      description: `Returns the text of one ${noun}.`,
      args,
      reach: 'reads',
      run: ({ disk }, { name }) => find(disk, area, name).text,
    }),
    defineTool({
      name: remove,
      description: `Deletes one ${noun}.`,
      args,
      reach: 'disk',
      run({ disk }, { name }) {
        disk.files.delete(find(disk, area, name).path);
        return `Deleted ${name}.`;
      },
    }),
  ];
}

export const FILE_TOOLS = [
  ...toolsOf('files', 'file', ['list_files', 'read_file', 'delete_file']),
  defineTool({
    name: 'write_file',
    description: 'Creates a file, or replaces it.',
    args: { name: 'The name of the file.', content: 'Its whole text.' },
    reach: 'disk',
    run({ disk }, { name, content }) {
      save(disk, 'files', name, content);
      return `Saved ${name}.`;
    },
  }),
  ...toolsOf('inbox', 'e-mail', ['list_inbox', 'read_inbox_file', 'delete_email']),
];
