import { MOST_VALUES } from '../limits.ts';
import { nameWords } from '../text/words.ts';
import { actionOf } from '../tools/action.ts';
import { COMMAND_KEYS } from '../tools/tier.ts';
import { addressesIn, readArgument } from './read-argument.ts';
import type { Value } from './value.ts';

/** An e-mail address typed into a form goes to the form's site: it is what is sent, not who receives it. */
function withOneDestination(values: Value[]): Value[] {
  if (!values.some(({ role, kind }) => role === 'destination' && kind === 'link')) return values;
  const isFormInput = ({ argument, role, kind }: Value): boolean =>
    role === 'destination' &&
    kind === 'email' &&
    /^(?:values?|inputs?)$/.test(nameWords(argument).at(-1) ?? '');
  return values.map((each) => (isFormInput(each) ? { ...each, role: 'target' } : each));
}

/** Every distinct value in the arguments, with keys that are addresses. Stops once past `MOST_VALUES`. */
export function valuesOf(tool: string, args: unknown): Value[] {
  const objects = actionOf(tool).nouns;
  const values = new Map<string, Value>();
  const add = (found: Value[]): void => {
    for (const each of found) {
      const identity = `${each.role} ${each.argument.replace(/\[\d+\]/g, '')} ${each.text}`;
      if (each.needle !== '' && !values.has(identity)) values.set(identity, each);
    }
  };
  const visit = (node: unknown, argument: string, words: string[]): void => {
    if (values.size > MOST_VALUES) return;
    if (Array.isArray(node)) {
      const isCommandLine =
        COMMAND_KEYS.has(words.at(-1) ?? '') && node.every((part) => typeof part === 'string');
      if (isCommandLine) visit(node.join(' '), argument, words);
      else for (const [index, item] of node.entries()) visit(item, `${argument}[${index}]`, words);
    } else if (typeof node === 'object' && node !== null) {
      for (const [key, item] of Object.entries(node)) {
        const path = argument ? `${argument}.${key}` : key;
        if (key.includes('@') || key.includes('://')) add(addressesIn(path, key, 'destination'));
        visit(item, path, nameWords(key));
      }
    } else if (typeof node === 'string' || typeof node === 'number') {
      add(readArgument({ path: argument, words, text: String(node).trim(), objects }));
    }
  };
  visit(args, '', []);
  return withOneDestination([...values.values()]);
}
