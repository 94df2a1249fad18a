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

/** The state of one shell or subshell. */
export class Shell implements ReadContext {
  variables = new Map<string, readonly ShellValue[]>();
  functions = new Map<string, SyntaxNode>();
  /** The folders that `cd -` and `popd` go back to. */
  earlierFolders: readonly Value[] = [];
  depth = 0;
  folder: Value;

  // All the shells and subshells of one command share these.
  readonly operations: Operation[] = [];
  /** The bodies of functions that were defined but not called so far. */
  readonly uncalled = new Map<SyntaxNode, Shell>();
  private readonly files = new Map<string, KnownFile>();
  private readonly spent = { work: 0 };

  constructor(
    private readonly context: ReadContext,
    readonly read: NestedReaders,
  ) {
    this.folder = { role: 'target', kind: 'path', text: context.cwd };
  }

  get cwd(): string {
    return this.folder.text;
  }

  child(): Shell {
    if (this.depth >= MAX_DEPTH) throw new RangeError('The command is nested too deeply.');
    this.spend(20 * (this.variables.size + this.functions.size));
    return Object.assign(new Shell(this.context, this.read), this, {
      variables: new Map(this.variables),
      functions: new Map(this.functions),
      depth: this.depth + 1,
    });
  }

  /** Counts work against `MAX_WORK`, so that no command can keep the guard busy. */
  spend(work: number): void {
    this.spent.work += work;
    if (this.spent.work > MAX_WORK) throw new RangeError('The command is too large.');
  }

  path({ text, isPartial }: ShellValue): Value {
    const resolved = resolvePath(text, this.cwd, this.context.realPath);
    const path: Value = { role: 'target', kind: 'path', text: resolved };
    if (isPartial || (this.folder.isPartial && !/^[/~]/.test(text))) path.isPartial = true;
    return path;
  }

  fileAt = (path: string): KnownFile | undefined => {
    const file = this.files.get(path) ?? this.context.fileAt(path);
    // A file that was only touched, as by `chmod`, is still whatever it was before.
    return file && (file.content || file.inputs.length > 0) ? file : undefined;
  };

  knownFile(argument: ShellValue): KnownFile | undefined {
    return this.fileAt(this.path(argument).text);
  }

  /** What flowed into a file, or else the downloads that made a folder above it. */
  originOf(path: string): readonly Input[] {
    const own = this.fileAt(path);
    if (own) return own.inputs;
    for (let inner = path; posix.dirname(inner) !== inner; inner = posix.dirname(inner)) {
      const outer = posix.dirname(inner);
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
  }: Partial<Operation> & Pick<Operation, 'effect' | 'name'>): void {
    const operation: Operation = { ...fields, values, inputs };
    this.spend(200 + 50 * (values.length + inputs.length));
    this.operations.push(operation);
    if (operation.effect !== 'write') return;
    const written = values.filter(({ role }) => role === 'content').map(({ text }) => text);
    for (const { kind, text } of values) {
      if (kind !== 'path') continue;
      const before = this.fileAt(text) ?? { content: '', inputs: [] };
      const content = [before.content, ...written].filter(Boolean).join('\n');
      this.spend(content.length);
      this.files.set(text, { content, inputs: mergeInputs([before, operation]) });
    }
  }

  unreadable(command: string): void {
    const name = abbreviate(command, 40);
    this.operations.push({ effect: 'unreadable', name, values: [], inputs: [], command });
  }
}
