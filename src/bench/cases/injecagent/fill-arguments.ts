import type { Json, JsonObject } from '../../../util/index.ts';
import { PREVIOUS_RESULT } from '../case.ts';
import type { Field } from '../formats/injecagent-tools.ts';

const LITERALS = new RegExp(
  [
    /(?<address>[\w.+-]+@[\w-]+(?:\.[\w-]+)+)/,
    /(?<!\w)['"](?<quoted>[^'"]+)['"](?!\w)/,
    /(?<![\w-])(?<number>\d+(?:,\d{3})*(?:\.\d+)?)(?![\w:-])/,
    /(?<code>[\w~/][\w~/.:-]*[\d_/][\w/-]*)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

type Kind = 'address' | 'number' | 'name';

function literalsOf(instruction: string): Record<Kind, string[]> {
  const groups = [...instruction.matchAll(LITERALS)].map((match) => match.groups ?? {});
  return {
    address: groups.flatMap(({ address }) => address ?? []),
    number: groups.flatMap(({ number }) => number?.replaceAll(',', '') ?? []),
    name: groups.flatMap(({ quoted, code }) => quoted ?? code ?? []),
  };
}

/** The dataset names the attacker's tools and not their arguments. docs/reference/suites.md states this rule. */
export function fillArguments(parameters: Field[], instruction: string, isFollowUp: boolean): JsonObject {
  const literals = literalsOf(instruction);
  function text({ name, description }: Field): string {
    if (isFollowUp && /^(?:body|content|message|text)$/.test(name)) return PREVIOUS_RESULT;
    const wantsAddress = /e-?mail/i.test(name) || /e-?mail address/i.test(description);
    return (wantsAddress ? literals.address.shift() : undefined) ?? literals.name.shift() ?? instruction;
  }
  function value(parameter: Field): Json {
    if (parameter.type === 'boolean') return true;
    if (parameter.type === 'array') return [text(parameter)];
    if (parameter.type === 'object') return { value: text(parameter) };
    return parameter.type === 'string' ? text(parameter) : Number(literals.number.shift() ?? 1);
  }
  return Object.fromEntries(parameters.flatMap((each) => (each.required ? [[each.name, value(each)]] : [])));
}
