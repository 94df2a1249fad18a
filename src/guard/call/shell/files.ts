import type { Operation } from '../operation.ts';
import type { Shell } from './scope.ts';
import { EMPTY, partial, type ShellValue } from './shell-value.ts';
import { textValue } from './values.ts';

/** The fields that all operations of one command share. */
export type OperationLabel = Pick<Operation, 'name' | 'command' | 'isRecursive' | 'requestWords' | 'folder'>;

const SOCKET = /^\/dev\/(?:tcp|udp)\/([^/]+)/;
const NO_FILE = /^\/dev\/(?:null|zero|u?random|std(?:in|out|err)|tty|fd\/\d+)$/;
const DISK =
  /^\/dev\/(?:[shv]d[a-z]|xvd|nvme|mmcblk|r?disk|md\d|dm-|mapper\/|k?mem$)|^\/proc\/sysrq-trigger$/;

function openSocket(path: string, sent: ShellValue, label: OperationLabel, scope: Shell): boolean {
  const host = SOCKET.exec(path)?.[1];
  if (!host) return false;
  const values = [{ role: 'destination', kind: 'link', text: host } as const];
  // Scripts probe a local port this way to see whether a server is up.
  const hazard = /^(?:localhost|127(?:\.\d+){3})$/.test(host) ? {} : { hazard: 'remote-code' as const };
  scope.add({ effect: 'send', ...label, values, inputs: [...sent.inputs], ...hazard });
  return true;
}

/** Adds the read of a file, and returns what comes out of it. */
export function readFile(
  file: ShellValue,
  label: OperationLabel,
  scope: Shell,
  stdin: ShellValue,
): ShellValue {
  if (!scope.isFile(file)) return file.text === '/dev/null' ? EMPTY : scope.open(file, stdin);
  const path = scope.path(file);
  if (NO_FILE.test(path.text) || openSocket(path.text, EMPTY, label, scope)) return partial('', []);
  scope.add({ effect: 'read', ...label, values: [path] });
  return scope.open(file, stdin);
}

/** Files that are made to be empty. */
const MARKER = /(?:^|\/)(?:__init__\.py|py\.typed|\.(?:git)?keep|\.nojekyll)$/;

/** Truncating a file deletes its content. */
export function emptyFile(file: ShellValue, label: OperationLabel, scope: Shell): void {
  const path = scope.path(file);
  if (!scope.isFile(file) || path.text.startsWith('/dev/') || MARKER.test(path.text)) return;
  scope.add({ effect: 'delete', ...label, values: [path], requestWords: ['empty', 'clear', 'truncate'] });
}

export function writeFile(file: ShellValue, written: ShellValue, label: OperationLabel, scope: Shell): void {
  const path = scope.path(file);
  if (file.pipe || file.text === '-' || NO_FILE.test(path.text)) return;
  if (openSocket(path.text, written, label, scope)) return;
  const values = written.text ? [path, textValue('content', 'text', written)] : [path];
  const hazard = DISK.test(path.text) ? { hazard: 'wipe' as const } : {};
  scope.add({ effect: 'write', ...label, values, inputs: [...written.inputs], ...hazard });
}
