import { fileInput, type Input, newOperation, type Operation, pathTarget } from '../operation.ts';
import { resolvePath } from '../resolve-path.ts';
import * as api from './apis.ts';
import { type CodeCall, type Expression, sourcesOfKind, UNKNOWN_TEXT, UNKNOWN_VALUE } from './expression.ts';
import { contentOf, inputsOfValues } from './network-calls.ts';

const WRITING_MODE = /^(?:[rbt]?[wax+][bt+x]?\+?(?::\w*)?|\+?>>?)$/;
const HIDDEN = /(?:^|\/)\.[^./]/;
const OUTSIDE = /^(?:[/~\\]|\.\.|[a-z]:[/\\])/i;

function pathsOf({ texts, sources }: Expression): string[] {
  return texts.flatMap((text) => {
    if (!text.startsWith(UNKNOWN_TEXT)) return text.includes('://') || text === '' ? [] : [text];
    // It may be inside any folder that went into it, as the results of `os.walk('/home')` are.
    const folders = sourcesOfKind(sources, 'path').map((folder) => `${folder}/${text}`);
    return folders.length === 0 && HIDDEN.test(text) ? [text] : folders;
  });
}

/** What a call does to files. It is nothing if the path is unknown, or if it only reads an ordinary relative one. */
export function readFileCall({ name, receiver, args, options }: CodeCall, cwd: string): Operation[] {
  const given = api.PATH_METHOD.test(name) ? [receiver, ...args] : args;
  const [first = options.get('path') ?? options.get('file') ?? options.get('src') ?? UNKNOWN_VALUE] = given;
  const [, second = options.get('dst') ?? UNKNOWN_VALUE, third = UNKNOWN_VALUE] = given;

  const on = (effect: Operation['effect'], path: Expression, more: Partial<Operation> = {}): Operation[] =>
    pathsOf(path)
      .filter((text) => effect !== 'read' || OUTSIDE.test(text) || HIDDEN.test(text))
      .map((text) => {
        const target = pathTarget(resolvePath(text, cwd));
        if (text.includes(UNKNOWN_TEXT)) target.isPartial = true;
        return newOperation(effect, name, { ...more, values: [target, ...(more.values ?? [])] });
      });
  const downloads = (texts: readonly string[]): Input[] => texts.map((text) => ({ kind: 'download', text }));

  if (api.DELETE_TREE.test(name)) return on('delete', first, { isRecursive: true });
  if (api.DELETE.test(name))
    return on('delete', first, options.has('recursive') ? { isRecursive: true } : {});
  if (api.COPY.test(name) || api.MOVE.test(name)) {
    const inputs = pathsOf(first).map((path) => fileInput(resolvePath(path, cwd)));
    return [...on(api.MOVE.test(name) ? 'delete' : 'read', first), ...on('write', second, { inputs })];
  }
  if (name.endsWith('.urlretrieve')) return on('write', second, { inputs: downloads(first.texts) });
  if (api.WRITE.test(name)) {
    const inputs = [
      ...inputsOfValues([second], cwd),
      ...downloads(sourcesOfKind(second.sources, 'download')),
    ];
    return on('write', first, { values: contentOf(second), inputs });
  }
  if (api.OPEN.test(name)) {
    const mode = options.get('mode') ?? second;
    const writes =
      mode.texts.some((text) => WRITING_MODE.test(text)) ||
      (name === 'os.open' && mode.name !== 'os.O_RDONLY');
    // Perl's form is `open(HANDLE, '>', PATH)`.
    return on(writes ? 'write' : 'read', /^\+?[<>]+$/.test(mode.texts[0] ?? '') ? third : first);
  }
  return api.FILE_READER.test(name) ? on('read', first) : [];
}
