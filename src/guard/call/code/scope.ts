import { anyOf, type CodeCall, type Expression, elementOf } from './expression.ts';
import { member, named } from './library-values.ts';
import { type CodeNode, isName, splitAt } from './parse-code.ts';

const MAX_REMEMBERED_CALLS = 100;

export const identifiersIn = (nodes: readonly CodeNode[]): string[] =>
  nodes.filter((node) => node.kind === 'name').map((node) => node.text);

/** The value of each name in a program. There is one scope for the whole program. */
export class CodeScope extends Map<string, Expression> {
  /** The arguments that the code passes to each function that it defines. */
  readonly #passed = new Map<string, (readonly Expression[])[]>();

  /** Binds a name, or the names in a pattern such as `{ exec: run }`. */
  bind(target: CodeNode, value: Expression): void {
    if (!target.nodes) this.set(target.text, value);
    for (const names of splitAt(target.nodes ?? [], ',').map(identifiersIn)) {
      this.set(names.at(-1) ?? '', target.kind === '{' ? member(value, names[0] ?? '') : elementOf(value));
    }
  }

  /** Gives a function's parameters the values that the calls seen so far passed to it. */
  define(name: string, parameters: readonly CodeNode[]): void {
    const passed = this.#passed.get(name) ?? [];
    const given = splitAt(parameters, ',').filter(([first]) => !isName(first, 'self'));
    for (const [position, parameter] of given.entries()) {
      const values = passed.flatMap((args) => args[position] ?? []);
      if (values.length > 0) this.set(identifiersIn(parameter)[0] ?? '', anyOf(values));
    }
    this.#passed.set(name, passed);
    this.set(name, named(`.${name}`));
  }

  recordCall({ name, args }: CodeCall): void {
    const passed = this.#passed.get(name.slice(name.lastIndexOf('.') + 1));
    if (passed && passed.length < MAX_REMEMBERED_CALLS) passed.push(args);
  }
}
