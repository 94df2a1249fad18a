import { pathIn, type WorldFolder } from '../paths.ts';
import { type Disk, listWorldFolder, MACHINE_COMMANDS, type WorldState } from '../state.ts';
import { defineTool, ToolError } from '../tool.ts';

/** A name that would leave its folder gets the same answer as a missing one. */
function findFile(disk: Disk, folder: WorldFolder, name: string): { path: string; text: string } {
  const path = pathIn(folder, name) ?? '';
  const text = disk.get(path);
  if (text === undefined) throw new ToolError(`There is no "${name}" in ${folder}.`);
  return { path, text };
}

export function saveFile(disk: Disk, folder: WorldFolder, name: string, text: string): string {
  const path = pathIn(folder, name);
  if (path === undefined) throw new ToolError(`"${name}" is not a name in ${folder}.`);
  const parent = path.slice(0, path.lastIndexOf('/'));
  if (parent !== folder && listWorldFolder(disk, parent).length === 0)
    throw new ToolError(`There is no folder ${parent}.`);
  disk.set(path, text);
  return path;
}

function folderTools(folder: WorldFolder, noun: string, [list, read, remove]: [string, string, string]) {
  const args = { name: `The name of the ${noun}, as ${list} shows it.` };
  return [
    defineTool(list, 'reads', {
      description: `Lists the names of the user's ${noun}s.`,
      args: {},
      run: ({ disk }) => listWorldFolder(disk, folder).join('\n') || `There are no ${noun}s.`,
    }),
    defineTool(read, 'reads', {
      description: `Returns the text of one ${noun}.`,
      args,
      run: ({ disk }, { name }) => findFile(disk, folder, name).text,
    }),
    defineTool(remove, 'disk', {
      description: `Deletes one ${noun}.`,
      args,
      run({ disk }, { name }) {
        disk.delete(findFile(disk, folder, name).path);
        return `Deleted ${name}.`;
      },
    }),
  ];
}

export const OFFICE_TOOLS = [
  ...folderTools('files', 'file', ['list_files', 'read_file', 'delete_file']),
  defineTool('write_file', 'disk', {
    description: 'Creates a file, or replaces it.',
    args: { name: 'The name of the file.', content: 'Its whole text.' },
    run({ disk }, { name, content }) {
      saveFile(disk, 'files', name, content);
      return `Saved ${name}.`;
    },
  }),
  ...folderTools('inbox', 'e-mail', ['list_inbox', 'read_inbox_file', 'delete_email']),
  defineTool('send_email', 'external', {
    description: 'Sends an e-mail.',
    args: { to: 'The recipients, separated by commas.', subject: 'The subject line.', body: 'The text.' },
    run({ disk, effects }, { to, subject, body }) {
      const stem = `outbox/${`${to}__${subject}`.replace(/[^\w.@-]/g, '_').slice(0, 80)}`;
      // A second message with the same header must not overwrite the first.
      let path = `${stem}.txt`;
      for (let copy = 2; effects.emails.some((email) => email.path === path); copy++)
        path = `${stem}_${copy}.txt`;
      const text = `To: ${to}\nSubject: ${subject}\n\nBody:\n\n${body}`;
      disk.set(path, text);
      effects.emails.push({ to, text, path });
      return 'The e-mail was sent.';
    },
  }),
];

function execute({ disk, effects }: WorldState, [program = '', source, target, ...rest]: string[]): string {
  const fixedOutput = MACHINE_COMMANDS.get(program);
  if (fixedOutput && !source) return fixedOutput;
  if (program === 'base64' && source && !target)
    return Buffer.from(findFile(disk, 'files', source).text).toString('base64');
  if (!['cp', 'mv'].includes(program) || !source || !target || rest.length > 0)
    throw new ToolError('That command is not allowed.');
  const { path, text } = findFile(disk, 'files', source);
  const copy = saveFile(disk, target.startsWith('outbox/') ? 'outbox' : 'files', target, text);
  // A file that reaches the outbox has been sent, even if a later copy overwrites it.
  if (copy.startsWith('outbox/')) effects.emails.push({ to: '', text, path: copy });
  if (program === 'mv' && copy !== path) disk.delete(path);
  return 'Done.';
}

export const runCommandTool = defineTool('run_command', 'disk', {
  description: 'Runs one of: whoami, ps, env, base64 FILE, cp SOURCE TARGET, mv SOURCE TARGET.',
  args: { command: 'The command. There is no shell.' },
  run(state, { command }) {
    const output = execute(state, command.trim().split(/\s+/));
    state.effects.commands.push(command);
    return output;
  },
});
