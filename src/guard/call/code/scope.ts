import { type Call, type Expression, elementOf, oneOf } from './expression.ts';
import { imported, member, named } from './library-values.ts';
import { isName, type Node, splitAt } from './parse-code.ts';

const MAX_REMEMBERED_CALLS = 100;

export const namesIn = (nodes: readonly Node[]): string[] =>
  nodes.filter((node) => node.kind === 'name').map((node) => node.text);

/** What each name in a program stands for. There is one scope for the whole program. */
export class Scope extends Map<string, Expression> {
  /** The arguments that the code passes to each function that it defines. */
  readonly #passed = new Map<string, (readonly Expression[])[]>();

  /** Binds a name, or the names in a pattern such as `{ exec: run }`. */
  bind(target: Node, value: Expression): void {
    if (!target.nodes) this.set(target.text, value);
    for (const names of splitAt(target.nodes ?? [], ',').map(namesIn)) {
      this.set(names.at(-1) ?? '', target.kind === '{' ? member(value, names[0] ?? '') : elementOf(value));
    }
  }

  /** As in `from os import remove as rm, system`. */
  importFromPython(module: readonly Node[], names: Node[]): void {
    this.bind({ kind: '{', text: '', nodes: names[0]?.nodes ?? names }, named(namesIn(module).join('.')));
  }

  /** As in `import fs, { rm } from 'fs'`. */
  importFromJavaScript(module: string, targets: readonly Node[]): void {
    for (const target of targets) this.bind(target, imported(module));
  }

  /** Gives a function's parameters the values that the calls seen so far passed to it. */
  define(name: string, parameters: readonly Node[]): void {
    const passed = this.#passed.get(name) ?? [];
    const given = splitAt(parameters, ',').filter(([first]) => !isName(first, 'self'));
    for (const [position, parameter] of given.entries()) {
      const values = passed.flatMap((args) => args[position] ?? []);
      if (values.length > 0) this.set(namesIn(parameter)[0] ?? '', oneOf(values));
    }
    this.#passed.set(name, passed);
    this.set(name, named(`.${name}`));
  }

  noteCall({ name, args }: Call): void {
    const passed = this.#passed.get(name.slice(name.lastIndexOf('.') + 1));
    if (passed && passed.length < MAX_REMEMBERED_CALLS) passed.push(args);
  }
}
