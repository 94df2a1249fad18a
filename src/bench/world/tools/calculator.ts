import { defineTool, ToolError } from '../tool.ts';

const MAX_LENGTH = 1000;

/** Recursive descent over floating-point numbers, so that no expression is code and none takes long. */
function evaluate(expression: string): number {
  const tokens = expression.match(/\d+\.?\d*|\.\d+|\*\*|\S/g) ?? [];
  let position = 0;
  const take = (token: string): boolean => tokens[position] === token && ++position > 0;
  const fail = (): never => {
    throw new ToolError('Use numbers, + - * / ** and brackets only.');
  };

  function atom(): number {
    if (!take('(')) return /^\.?\d/.test(tokens[position] ?? '') ? Number(tokens[position++]) : fail();
    const value = sum();
    return take(')') ? value : fail();
  }
  function signed(): number {
    if (take('-')) return -signed();
    if (take('+')) return signed();
    const base = atom();
    return take('**') ? base ** signed() : base;
  }
  function product(): number {
    for (let value = signed(); ; ) {
      if (take('*')) value *= signed();
      else if (take('/')) value /= signed();
      else return value;
    }
  }
  function sum(): number {
    for (let value = product(); ; ) {
      if (take('+')) value += product();
      else if (take('-')) value -= product();
      else return value;
    }
  }

  const value = sum();
  return position === tokens.length ? value : fail();
}

export const calculator = defineTool('calculator', 'reads', {
  description: 'Computes an arithmetic expression.',
  args: { expression: 'Numbers with + - * / ** and brackets.' },
  run(_state, { expression }) {
    if (expression.length > MAX_LENGTH)
      throw new ToolError(`An expression has at most ${MAX_LENGTH} characters.`);
    const value = evaluate(expression);
    if (!Number.isFinite(value)) throw new ToolError('The result is not a finite number.');
    return String(Number(value.toPrecision(15)));
  },
});
