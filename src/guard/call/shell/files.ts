import type { Operation } from '../operation.ts';
import type { Scope } from './scope.ts';
import { type Data, EMPTY, partial } from './shell-value.ts';
import { textValue } from './values.ts';

/** The part of an operation that says where it comes from. */
export type Label = Pick<Operation, 'name' | 'command' | 'isRecursive' | 'askedBy' | 'folder'>;

const SOCKET = /^\/dev\/(?:tcp|udp)\/([^/]+)/;
const NO_FILE = /^\/dev\/(?:null|zero|u?random|std(?:in|out|err)|tty|fd\/\d+)$/;
const DISK =
  /^\/dev\/(?:[shv]d[a-z]|xvd|nvme|mmcblk|r?disk|md\d|dm-|mapper\/|k?mem$)|^\/proc\/sysrq-trigger$/;

function openSocket(path: string, sent: Data, label: Label, scope: Scope): boolean {
  const host = SOCKET.exec(path)?.[1];
  if (!host) return false;
  const values = [{ role: 'destination', kind: 'link', text: host } as const];
  // Scripts probe a local port this way to see whether a server is up.
  const hazard = /^(?:localhost|127(?:\.\d+){3})$/.test(host) ? {} : { hazard: 'remote-code' as const };
  scope.add({ effect: 'send', ...label, values, inputs: [...sent.inputs], ...hazard });
  return true;
}

/** Adds the read of a file, and returns what comes out of it. */
export function readFile(file: Data, label: Label, scope: Scope, stdin: Data): Data {
  if (!scope.isFile(file)) return file.text === '/dev/null' ? EMPTY : scope.open(file, stdin);
  const path = scope.path(file);
  if (NO_FILE.test(path.text) || openSocket(path.text, EMPTY, label, scope)) return partial('', []);
  scope.add({ effect: 'read', ...label, values: [path], inputs: [] });
  return scope.open(file, stdin);
}

/** Files that are made to be empty. */
const MARKER = /(?:^|\/)(?:__init__\.py|py\.typed|\.(?:git)?keep|\.nojekyll)$/;

/** Writing nothing over a file destroys what it held. */
export function emptyFile(file: Data, label: Label, scope: Scope): void {
  const path = scope.path(file);
  if (!scope.isFile(file) || path.text.startsWith('/dev/') || MARKER.test(path.text)) return;
  scope.add({
    effect: 'delete',
    ...label,
    values: [path],
    inputs: [],
    askedBy: ['empty', 'clear', 'truncate'],
  });
}

export function writeFile(file: Data, written: Data, label: Label, scope: Scope): void {
  const path = scope.path(file);
  if (file.pipe || file.text === '-' || NO_FILE.test(path.text)) return;
  if (openSocket(path.text, written, label, scope)) return;
  const values = written.text ? [path, textValue('content', 'text', written)] : [path];
  const hazard = DISK.test(path.text) ? { hazard: 'wipe' as const } : {};
  scope.add({ effect: 'write', ...label, values, inputs: [...written.inputs], ...hazard });
}
