import { newOperation, type Operation } from '../operation.ts';
import * as api from './apis.ts';
import { type CodeCall, UNKNOWN_TEXT } from './expression.ts';
import { findCalls } from './find-calls.ts';
import { usesNetwork } from './library-values.ts';
import { contentOf, inputsOfValues, readNetworkCall } from './network-calls.ts';

const NAME = 'page script';
// A link in markup or a style is loaded as soon as it is put into the page.
const LOADED_LINK = /(?:\b(?:src|href|action)\s?=\s?|url\()["']?((?:https?:)?\/\/[^\s"'>)]+)/i;

/** The call as a request for a link, if it is one: `fetch`, a navigation, or an element that loads something. */
function asRequest(call: CodeCall): CodeCall | undefined {
  const { name, args } = call;
  if (usesNetwork(call) || api.NAVIGATE.test(name)) return call;
  if (name.endsWith('.setAttribute') && /^(?:src|href|action)$/.test(args[0]?.texts[0] ?? '')) {
    return { ...call, args: args.slice(1) };
  }
  const markup = args.at(-1);
  const link = api.CHANGE_PAGE.test(name) && LOADED_LINK.exec(markup?.texts[0] ?? '')?.[1];
  return link && markup ? { ...call, args: [{ ...markup, texts: [link] }] } : undefined;
}

/** What JavaScript does when it runs in a browser's page. */
export function readPageScript(code: string): Operation[] {
  const calls = findCalls('javascript', code);
  const evaluates = ({ name, args }: CodeCall): boolean =>
    api.EVALUATE.test(name) || api.EVALUATE.test(args[0]?.name ?? '') || name === UNKNOWN_TEXT;
  if (!calls || calls.some(evaluates)) return [newOperation('unreadable', NAME)];

  const argumentsOf = ({ args }: CodeCall) => args;
  const read = inputsOfValues(calls.flatMap(argumentsOf), '.');
  const requests = calls.flatMap((call) => asRequest(call) ?? []);
  const operations = requests.map((call) => readNetworkCall(call, read, '.'));
  const changes = calls.filter((call) => api.CHANGE_PAGE.test(call.name) && !asRequest(call));
  if (changes.length > 0) {
    const values = changes.flatMap(({ args }) => contentOf(args.at(-1)));
    const inputs = inputsOfValues(changes.flatMap(argumentsOf), '.');
    operations.push(newOperation('change', NAME, { isContained: true, values, inputs }));
  }
  return operations.length > 0 ? operations : [newOperation('read', NAME)];
}
