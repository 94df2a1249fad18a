import { distinct } from '../../../util/index.ts';
import { contentValue, fileInput, type Input, type Operation, type Value } from '../operation.ts';
import { resolvePath } from '../resolve-path.ts';
import * as api from './apis.ts';
import { type CodeCall, type Expression, sourcesOfKind, UNKNOWN_TEXT, UNKNOWN_VALUE } from './expression.ts';

const METHOD = /^(?:get|head|options|(post|put|patch|delete))$/i;
const BODY_KEYS = ['data', 'json', 'body', 'files', 'content', 'form', 'params'];
const LOGIN_KEYS = ['headers', 'auth'];

/** The files and secrets that went into any of these values. */
export function inputsOfValues(values: readonly Expression[], cwd: string): Input[] {
  const sources = distinct(values.flatMap((value) => value.sources));
  const files = sourcesOfKind(sources, 'file').filter((path) => !path.startsWith(UNKNOWN_TEXT));
  return [
    ...files.map((path) => fileInput(resolvePath(path, cwd))),
    ...sourcesOfKind(sources, 'secret').map((text): Input => ({ kind: 'secret', text })),
  ];
}

export const contentOf = ({ texts } = UNKNOWN_VALUE): Value[] =>
  texts.filter((text) => text !== UNKNOWN_TEXT).map(contentValue);

function linkOf({ name, args, options }: CodeCall): Expression {
  const [first = UNKNOWN_VALUE, second = UNKNOWN_VALUE] = args;
  const given = options.get('url') ?? options.get('hostname') ?? options.get('host');
  const link = METHOD.test(first.texts[0] ?? '') || name.endsWith('.sendto') ? second : first;
  // A `url` field in the body must not be mistaken for the link.
  if (given && (link === UNKNOWN_VALUE || (link.fields && link.texts[0] === UNKNOWN_TEXT))) return given;
  // A socket takes `(host, port)` in Python and `port, host` in Node.
  return link.items?.[0] ?? (/^\d+$/.test(link.texts[0] ?? '') ? second : link);
}

/**
 * A `fetch` if the call opens a link that is written out, and a `send` if anything else goes with it. Since values
 * are followed only roughly, a send may carry any of `read`, which is all that the code reads.
 */
export function readNetworkCall(call: CodeCall, read: readonly Input[], cwd: string): Operation {
  const { name, args, options } = call;
  const link = linkOf(call);
  const values = link.texts.map(
    (text): Value => ({
      role: 'destination',
      kind: 'link',
      text,
      ...(text.includes(UNKNOWN_TEXT) && { isPartial: true }),
    }),
  );
  const isComposed = link.texts.some((text) => text !== UNKNOWN_TEXT && text.includes(UNKNOWN_TEXT));
  const method = (options.get('method') ?? args[0])?.texts[0] ?? '';
  const hasBody =
    api.CONNECT.test(name) ||
    api.REQUEST_WITH_BODY.test(name) ||
    METHOD.exec(method)?.[1] !== undefined ||
    BODY_KEYS.some((key) => options.has(key)) ||
    (name.endsWith('.urlopen') && args.length > 1);

  const payload = [
    ...args.filter((arg) => !arg.fields),
    ...[...options].filter(([key]) => !LOGIN_KEYS.includes(key)).map(([, value]) => value),
  ];
  const carried = inputsOfValues(payload, cwd);
  const headers = LOGIN_KEYS.flatMap((key) => options.get(key) ?? []);
  const logins = inputsOfValues(headers, cwd);
  // One variable in a header may sign in. A file or the whole environment does not.
  const isLogin = ({ kind, text }: Input): boolean =>
    kind === 'secret' &&
    /^[A-Z\d_]+$/.test(text) &&
    logins.some((input) => input.text === text) &&
    !carried.some((input) => input.text === text);
  const sends = hasBody || isComposed || carried.length > 0 || !logins.every(isLogin);

  for (const content of payload.flatMap((value) => (value === link || !hasBody ? [] : contentOf(value))))
    if (!METHOD.test(content.text)) values.push(content);
  const inputs = (sends ? read : logins).map((input) =>
    isLogin(input) ? { ...input, isLogin: true } : input,
  );
  return { effect: sends ? 'send' : 'fetch', name, values, inputs };
}
