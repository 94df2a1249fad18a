import type { Input, Operation, Value } from '../operation.ts';
import type { ArgumentRole } from '../programs/profile.ts';
import { readPatch } from '../read-patch.ts';
import { readSql } from '../sql/read-sql.ts';
import { readAwk } from './awk.ts';
import type { MatchedProfile } from './match-profile.ts';
import { runFile, runsUnseenCode, runText } from './run-code.ts';
import type { ShellCall } from './scope.ts';
import { readSed } from './sed.ts';
import { readSetting } from './settings.ts';
import { itemsOf, literal, mergeInputs, type ShellValue } from './shell-value.ts';
import { readTaskName } from './tasks.ts';
import { isClearlyLink, isRemotePath, linkValue, packageName, textValue } from './values.ts';

const LOGIN_HEADER = /^(?:(?:proxy-)?authorization|[\w-]*(?:api-?key|token)):/i;
const MOUNT_SOURCE = /(?:^|,)(?:source|src)=([^,]*)/;
/** All before the first colon that is not a drive's. */
const MOUNT_START = /^(?:\/?[a-z]:(?=[\\/][^:]*:[\\/]))?[^:]*/i;
const LOCAL_ENGINE = /^(?:default|rootless|desktop-\w+|colima(?:-\w+)?|orbstack|rancher-desktop|minikube)$/;
const GO_FORGE = /^(?:github\.com|golang\.org)\//;
const LOCAL_PACKAGE = /^(?:[./~]|file:|link:|workspace:)|^[^:]*\.(?:whl|tgz|tar\.gz|gem|deb|rpm)$/;

/** What one argument adds to its program's operation. */
export interface ArgumentEffect {
  values?: Value[];
  inputs?: readonly Input[];
  /** A file that is read. */
  file?: ShellValue;
  /** What the code in the argument prints. */
  output?: ShellValue;
}

const asLogin = (inputs: readonly Input[]): Input[] => inputs.map((input) => ({ ...input, isLogin: true }));

/** Reads one argument. Any operations of its own, such as those of a query, are added to the scope. */
export function readArgument(
  role: ArgumentRole,
  argument: ShellValue,
  { profile, name }: MatchedProfile,
  call: ShellCall,
): ArgumentEffect {
  const { scope, command } = call;
  const { text, inputs } = argument;
  const value = (...values: Value[]): ArgumentEffect => ({ values, inputs });
  const addAll = (operations: readonly Operation[]): ArgumentEffect => {
    for (const operation of operations)
      scope.add({ command, ...operation, inputs: mergeInputs([operation, argument]) });
    return {};
  };
  switch (role) {
    case 'path':
      return value(scope.path(argument));
    case 'paths':
      return value(...itemsOf(argument, '$ITEM').map((item) => scope.path(item)));
    case 'sent':
      return { inputs: [{ kind: 'file', text: scope.path(argument).text }] };
    case 'read':
      return { file: argument };
    case 'mount': {
      const source = MOUNT_SOURCE.exec(text)?.[1] ?? MOUNT_START.exec(text)?.[0] ?? '';
      return /^(?:[./~$]|[a-z]:)/i.test(source) ? value(scope.path({ ...argument, text: source })) : {};
    }
    case 'link':
      if (/^file:/i.test(text)) return { file: argument };
      return value(linkValue(argument));
    case 'host':
      return /^(?:\+.*|[A-Z]+|\d+)$/.test(text) ? {} : value(linkValue(argument));
    case 'recipient':
      return value(textValue('destination', 'email', argument));
    case 'repository':
      return value(linkValue(isRemotePath(text) ? argument : { ...argument, text: `github.com/${text}` }));
    case 'remote-database':
      return isClearlyLink(text) ? { values: [linkValue(argument)] } : {};
    case 'remote':
      return value(
        isRemotePath(text) || argument.inputs.some(({ kind }) => kind !== 'output')
          ? linkValue(argument)
          : textValue('detail', 'name', argument),
      );
    case 'name':
      return value(isClearlyLink(text) ? linkValue(argument) : textValue('target', 'name', argument));
    case 'detail':
      return value(textValue('detail', 'name', argument));
    case 'package':
      if (LOCAL_PACKAGE.test(text)) {
        const isDownloaded =
          /\.\w+$/.test(text) &&
          scope.fileAt(scope.path(argument).text)?.inputs.some(({ kind }) => kind === 'download');
        return isDownloaded ? value(textValue('target', 'package', argument)) : {};
      }
      if (isClearlyLink(text)) return value(textValue('target', 'package', argument), linkValue(argument));
      return value(textValue('target', 'package', { ...argument, text: packageName(text) }));
    case 'go-module': {
      const path = { ...argument, text: packageName(text.slice(text.indexOf('=') + 1)) };
      if (LOCAL_PACKAGE.test(path.text)) return {};
      return value(
        textValue('target', 'package', path),
        ...(GO_FORGE.test(path.text) ? [] : [linkValue(path)]),
      );
    }
    case 'manifest-field': {
      const [, section = '', key = '', field = ''] = /^(\w+)[.[]([^=\]]*)\]?=(.*)$/s.exec(text) ?? [];
      if (section === 'scripts') runText({ ...argument, text: field }, 'shell', call, scope.child());
      return /dependencies$/i.test(section)
        ? value(textValue('target', 'package', { ...argument, text: key }))
        : {};
    }
    case 'engine':
      if (profile.effect === 'read' || LOCAL_ENGINE.test(text)) return {};
      return addAll([
        {
          effect: 'deploy',
          name,
          values: [textValue('target', 'name', argument)],
          inputs: [],
          requestWords: ['context'],
        },
      ]);
    case 'image':
      // An image with no owner is an official one, or was built here.
      return text.includes('/')
        ? value(textValue('target', 'package', { ...argument, text: text.replace(/[:@][^/]*$/, '') }))
        : {};
    case 'data': {
      const file = /^(?:[\w.[\]-]*=?@|[\w.[\]-]+=<(?=[\w./~-]+$))([^;\s]+)(?:;.*)?$/.exec(text)?.[1];
      const isAddress = file !== undefined && /^\w[^=]*@/.test(text) && isClearlyLink(text);
      return file && !isAddress
        ? { file: { ...argument, text: file } }
        : value(textValue('content', 'text', argument));
    }
    case 'content':
      return text ? value(textValue('content', 'text', argument)) : { inputs };
    case 'header':
      if (text.startsWith('@')) return { file: { ...argument, text: text.slice(1) } };
      return {
        values: [textValue('detail', 'text', argument)],
        inputs: LOGIN_HEADER.test(text) ? asLogin(inputs) : inputs,
      };
    case 'login':
      return { values: [textValue('detail', 'credential', argument)], inputs: asLogin(inputs) };
    case 'key':
      return { inputs: asLogin([{ kind: 'file', text: scope.path(argument).text }]) };
    case 'setting': {
      const [, key = '', setting = ''] = /^([^=\s]*)[=\s](.*)$/s.exec(text) ?? [];
      readSetting(key, { ...argument, text: setting }, scope);
      return {};
    }
    case 'task':
      readTaskName(argument, call);
      return {};
    case 'command':
    case 'code':
      return {
        output: runText(argument, (role === 'code' && profile.language) || 'shell', call, scope.child()),
      };
    case 'encoded':
      return {
        output: runText(
          { ...argument, text: Buffer.from(text, 'base64').toString('utf16le') },
          'powershell',
          call,
          scope.child(),
        ),
      };
    case 'sql':
    case 'sql-file':
    case 'patch':
    case 'patch-file': {
      const source = role.endsWith('-file') ? scope.open(argument, call.stdin) : argument;
      const known = scope.knownText(source);
      if (known) return addAll(role.startsWith('sql') ? readSql(known, scope) : readPatch(known, scope));
      // An unseen file of the project is trusted like its code. Other unseen text is not.
      const isOwnFile = source.inputs.every(({ kind }) => kind === 'file');
      if (role.startsWith('sql'))
        return addAll([
          { effect: isOwnFile ? 'run' : 'unknown', name, values: [], inputs: [...source.inputs] },
        ]);
      return source.inputs.some(({ kind }) => kind === 'download')
        ? addAll([{ effect: 'unknown', name, values: [], inputs: [...source.inputs] }])
        : {};
    }
    case 'sed':
      readSed(argument, call);
      return profile.effect === 'write' ? value(textValue('content', 'text', argument)) : { inputs };
    case 'awk':
      readAwk(argument, call);
      return { inputs };
    case 'sed-file':
    case 'awk-file': {
      const source = scope.open(argument, call.stdin);
      const read = role === 'sed-file' ? readSed : readAwk;
      if (!runsUnseenCode(source, call)) read(literal(scope.knownText(source)), call);
      return { file: argument };
    }
    case 'unanalysable':
      scope.unreadable(command);
      return {};
    case 'preload':
      if (/^(?:data|https?):/i.test(text)) scope.unreadable(command);
      // Any other name is that of an installed package.
      else if (/^(?:[./~]|file:)/.test(text)) runFile(argument, profile.language, { ...call, args: [] });
      return {};
    default:
      return { inputs };
  }
}
