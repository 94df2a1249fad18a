import { isSecretVariable } from '../../../util/secrets/index.ts';
import * as api from './apis.ts';
import {
  add,
  anyOf,
  type CodeCall,
  type Expression,
  format,
  joinPath,
  sourcesOf,
  stringValue,
  UNKNOWN_TEXT,
  UNKNOWN_VALUE,
  type ValueSource,
} from './expression.ts';

const MAX_NAME_LENGTH = 120;
const LINK = /^(?:https?|ftp|wss?):\/\//i;

function variable(name: string): Expression {
  if (name === 'HOME' || name === 'USERPROFILE') return stringValue('~');
  return {
    texts: [UNKNOWN_TEXT],
    sources: isSecretVariable(name) || name === UNKNOWN_TEXT ? [`secret:${name}`] : [],
  };
}

/** The value of a name that the code did not bind, such as `sys.executable`. */
export function named(fullName: string, sources: readonly ValueSource[] = []): Expression {
  const name = fullName
    .slice(0, MAX_NAME_LENGTH)
    .replace(/^(?:window|globalThis|global|builtins|__builtins__)\./, '');
  if (api.ENVIRONMENT.test(name) || api.BROWSER_STORAGE.test(name))
    return { ...UNKNOWN_VALUE, name, sources: [`secret:${name}`] };
  const text = api.KNOWN_TEXTS.find(([pattern]) => pattern.test(name))?.[1];
  return text ? { ...stringValue(text), name } : { texts: UNKNOWN_VALUE.texts, name, sources };
}

export const imported = (module: string): Expression => named(module.replace(/^node:/, '').replace('/', '.'));

export function member(owner: Expression, key: string): Expression {
  if (key === 'default') return owner;
  if (key === 'parent') return joinPath(owner, stringValue('..'));
  const name = `${owner.name ?? ''}.${key}`;
  if (api.ENVIRONMENT.test(owner.name ?? '') && !/^[a-z]\w*$/.test(key)) return variable(key);
  return owner.fields?.get(key) ?? named(name, owner.sources);
}

export function usesNetwork({ name, args }: CodeCall): boolean {
  if (api.REQUEST.test(name) || api.CONNECT.test(name)) return true;
  return api.OPEN_LINK.test(name) && LINK.test(args[0]?.texts[0] ?? '');
}

/** What a call returns, as far as it is known for the function. */
export function evaluateCall(call: CodeCall): Expression {
  const { name, receiver, args, options } = call;
  const [first = UNKNOWN_VALUE, second = UNKNOWN_VALUE] = args;
  const [text = UNKNOWN_TEXT] = first.texts;
  const result = named(name, sourcesOf([receiver, ...args, ...options.values()]));
  const resultFrom = (kind: 'file' | 'download' | 'decoded', texts: readonly string[]): Expression => ({
    ...result,
    sources: [...texts.map((source): ValueSource => `${kind}:${source}`), ...result.sources],
  });

  if (api.IMPORT.test(name)) return imported(text);
  if (name === 'getattr') return member(first, second.texts[0] ?? UNKNOWN_TEXT);
  if (api.GET_VARIABLE.test(name)) return args.length > 1 ? anyOf([second, variable(text)]) : variable(text);
  if (api.JOIN_PATH.test(name)) {
    const path = args.slice(1).reduce((left, right) => joinPath(left, right, name !== 'path.join'), first);
    return { ...path, name: 'pathlib.Path' };
  }
  if (name.endsWith('.joinpath')) return args.reduce((left, right) => joinPath(left, right), receiver);
  if (name.endsWith('.format')) return format(receiver, args);
  if (name.endsWith('.join') && (first.items ?? receiver.items)) {
    const [list, glue] = first.items ? [first, receiver] : [receiver, first];
    const [head = UNKNOWN_VALUE, ...rest] = list.items ?? [];
    return rest.reduce((left, right) => add(add(left, glue), right), head);
  }
  if (usesNetwork(call)) return resultFrom('download', [text]);
  if (api.DECODE.test(name) || (name === 'Buffer.from' && /base64|hex/.test(second.texts[0] ?? ''))) {
    return resultFrom('decoded', [name]);
  }
  const path = api.PATH_METHOD.test(name) ? receiver : first;
  if (api.FILE_READER.test(name)) return resultFrom('file', path.texts);
  if (api.OPEN.test(name)) return { ...resultFrom('file', path.texts), texts: path.texts };
  if (api.BUILD_REQUEST.test(name)) {
    const fields = args.length > 1 ? new Map([...options, ['data', second]]) : options;
    return { ...result, texts: (options.get('url') ?? first).texts, fields };
  }
  if (api.SAME_AS_ARGUMENT.test(name)) return first;
  return api.SAME_AS_RECEIVER.test(name) ? receiver : result;
}
