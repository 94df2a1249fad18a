import { posix } from 'node:path';
import type { SyntaxNode } from 'unbash';
import { abbreviate } from '../../../util/index.ts';
import type { Input, KnownFile, Operation, ReadContext, Value } from '../operation.ts';
import { resolvePath } from '../resolve-path.ts';
import { mergeInputs, partial, type ShellValue } from './shell-value.ts';

const MAX_DEPTH = 24;
/** Counted in characters that are parsed or expanded. */
const MAX_WORK = 4_000_000;
const STANDARD_INPUT = /^(?:-|\/dev\/stdin|\/dev\/fd\/0|\/proc\/self\/fd\/0)$/;

/** One simple command, after expansion. */
export interface ShellCall {
  /** Without its folder or `.exe`. */
  program: string;
  args: readonly ShellValue[];
  command: string;
  stdin: ShellValue;
  scope: Shell;
}

/** Commands nest, so the readers call each other. Going through the scope avoids an import cycle. Each returns the output. */
export interface NestedReaders {
  node(node: SyntaxNode, scope: Shell, stdin: ShellValue): ShellValue;
  shell(text: string, scope: Shell, stdin: ShellValue): ShellValue;
  windows(text: string, scope: Shell, language: 'powershell' | 'cmd'): ShellValue;
  argv(argv: readonly ShellValue[], scope: Shell, stdin: ShellValue, outerCommand?: string): ShellValue;
}

/** What all the shells and subshells of one command share. */
interface Shared {
  context: ReadContext;
  readers: NestedReaders;
  operations: Operation[];
  files: Map<string, KnownFile>;
  uncalled: Map<SyntaxNode, Shell>;
  work: number;
}

/** The state of one shell or subshell. */
export class Shell implements ReadContext {
  variables = new Map<string, readonly ShellValue[]>();
  functions = new Map<string, SyntaxNode>();
  /** The folders that `cd -` and `popd` go back to. */
  earlierFolders: readonly Value[] = [];
  depth = 0;

  private constructor(
    private readonly shared: Shared,
    public folder: Value,
  ) {}

  /** The operations that `read` finds. If it passes a limit or fails, the last one is `unreadable`. */
  static collect(
    command: string,
    context: ReadContext,
    readers: NestedReaders,
    read: (scope: Shell) => void,
  ): Operation[] {
    const operations: Operation[] = [];
    const folder: Value = { role: 'target', kind: 'path', text: context.cwd };
    const scope = new Shell(
      { context, readers, operations, files: new Map(), uncalled: new Map(), work: 0 },
      folder,
    );
    try {
      read(scope);
    } catch {
      scope.unreadable(command);
    }
    return operations;
  }

  get cwd(): string {
    return this.folder.text;
  }

  get read(): NestedReaders {
    return this.shared.readers;
  }

  get operations(): Operation[] {
    return this.shared.operations;
  }

  /** The bodies of functions that were defined but not called so far. */
  get uncalled(): Map<SyntaxNode, Shell> {
    return this.shared.uncalled;
  }

  child(): Shell {
    if (this.depth >= MAX_DEPTH) throw new RangeError('The command is nested too deeply.');
    this.spend(20 * (this.variables.size + this.functions.size));
    const child = new Shell(this.shared, this.folder);
    child.variables = new Map(this.variables);
    child.functions = new Map(this.functions);
    child.earlierFolders = this.earlierFolders;
    child.depth = this.depth + 1;
    return child;
  }

  /** Counts work against `MAX_WORK`, so that no command can keep the guard busy. */
  spend(work: number): void {
    this.shared.work += work;
    if (this.shared.work > MAX_WORK) throw new RangeError('The command is too large.');
  }

  path({ text, isPartial }: Pick<ShellValue, 'text' | 'isPartial'>): Value {
    const value: Value = {
      role: 'target',
      kind: 'path',
      text: resolvePath(text, this.cwd, this.shared.context.realPath),
    };
    return isPartial || (this.folder.isPartial && !/^[/~]/.test(text))
      ? { ...value, isPartial: true }
      : value;
  }

  fileAt = (path: string): KnownFile | undefined => {
    const file = this.shared.files.get(path) ?? this.shared.context.fileAt(path);
    // A file that was only touched, as by `chmod`, is still whatever it was before.
    return file && (file.content || file.inputs.length > 0) ? file : undefined;
  };

  /** What flowed into a file, or else the downloads that made a folder above it. */
  originOf(path: string): readonly Input[] {
    const own = this.fileAt(path);
    if (own) return own.inputs;
    for (
      let inner = path, outer = posix.dirname(path);
      outer !== inner;
      inner = outer, outer = posix.dirname(outer)
    ) {
      this.spend(outer.length);
      const downloads = this.fileAt(outer)?.inputs.filter(({ kind }) => kind === 'download');
      if (downloads?.length) return downloads;
    }
    return [];
  }

  /** What a program gets when it opens the file that an argument names. */
  open(argument: ShellValue, stdin: ShellValue): ShellValue {
    if (argument.pipe) return argument.pipe;
    if (STANDARD_INPUT.test(argument.text)) return stdin;
    const { text } = this.path(argument);
    return partial('', [{ kind: 'file', text }, ...this.originOf(text)]);
  }

  isFile(argument: ShellValue): boolean {
    return !argument.pipe && !STANDARD_INPUT.test(argument.text) && argument.text !== '/dev/null';
  }

  /** The text of some data, with what the session wrote to the files that flow into it. */
  knownText({ text, inputs }: ShellValue): string {
    const contents = inputs.map((input) => input.kind === 'file' && this.fileAt(input.text)?.content);
    const known = [text, ...contents].filter(Boolean).join('\n');
    this.spend(known.length);
    return known;
  }

  add({
    values = [],
    inputs = [],
    ...fields
  }: Omit<Operation, 'values' | 'inputs'> & Partial<Operation>): void {
    const operation: Operation = { ...fields, values, inputs };
    this.spend(200 + 50 * (operation.values.length + operation.inputs.length));
    this.operations.push(operation);
    if (operation.effect !== 'write') return;
    const written = operation.values.filter(({ role }) => role === 'content').map(({ text }) => text);
    for (const { kind, text } of operation.values) {
      if (kind !== 'path') continue;
      const before = this.fileAt(text) ?? { content: '', inputs: [] };
      const content = [before.content, ...written].filter(Boolean).join('\n');
      this.spend(content.length);
      this.shared.files.set(text, { content, inputs: mergeInputs([before, operation]) });
    }
  }

  unreadable(command: string): void {
    this.operations.push({
      effect: 'unreadable',
      name: abbreviate(command, 40),
      values: [],
      inputs: [],
      command,
    });
  }
}
