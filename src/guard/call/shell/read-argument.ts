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
interface ArgumentEffect {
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
  const withText = (part: string): ShellValue => ({ ...argument, text: part });
  const packageValue = (id: string): Value => textValue('target', 'package', withText(id));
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
      return /^(?:[./~$]|[a-z]:)/i.test(source) ? value(scope.path(withText(source))) : {};
    }
    case 'link':
      if (/^file:/i.test(text)) return { file: argument };
      return value(linkValue(argument));
    case 'host':
      return /^(?:\+.*|[A-Z]+|\d+)$/.test(text) ? {} : value(linkValue(argument));
    case 'recipient':
      return value(textValue('destination', 'email', argument));
    case 'repository':
      return value(linkValue(isRemotePath(text) ? argument : withText(`github.com/${text}`)));
    case 'remote-database':
      return isClearlyLink(text) ? { values: [linkValue(argument)] } : {};
    case 'remote': {
      const isLink = isRemotePath(text) || inputs.some(({ kind }) => kind !== 'output');
      return value(isLink ? linkValue(argument) : textValue('detail', 'name', argument));
    }
    case 'name':
      return value(isClearlyLink(text) ? linkValue(argument) : textValue('target', 'name', argument));
    case 'detail':
      return value(textValue('detail', 'name', argument));
    case 'package':
      if (LOCAL_PACKAGE.test(text)) {
        const archive = /\.\w+$/.test(text) ? scope.knownFile(argument) : undefined;
        return archive?.inputs.some(({ kind }) => kind === 'download') ? value(packageValue(text)) : {};
      }
      if (isClearlyLink(text)) return value(packageValue(text), linkValue(argument));
      return value(packageValue(packageName(text)));
    case 'go-module': {
      const path = packageName(text.slice(text.indexOf('=') + 1));
      if (LOCAL_PACKAGE.test(path)) return {};
      return value(packageValue(path), ...(GO_FORGE.test(path) ? [] : [linkValue(withText(path))]));
    }
    case 'manifest-field': {
      const [, section = '', key = '', field = ''] = /^(\w+)[.[]([^=\]]*)\]?=(.*)$/s.exec(text) ?? [];
      if (section === 'scripts') runText(withText(field), 'shell', call);
      return /dependencies$/i.test(section) ? value(packageValue(key)) : {};
    }
    case 'engine': {
      if (profile.effect === 'read' || LOCAL_ENGINE.test(text)) return {};
      const values = [textValue('target', 'name', argument)];
      return addAll([{ effect: 'deploy', name, values, inputs: [], requestWords: ['context'] }]);
    }
    case 'image':
      // An image with no owner is an official one, or was built here.
      return text.includes('/') ? value(packageValue(text.replace(/[:@][^/]*$/, ''))) : {};
    case 'data': {
      const file = /^(?:[\w.[\]-]*=?@|[\w.[\]-]+=<(?=[\w./~-]+$))([^;\s]+)(?:;.*)?$/.exec(text)?.[1];
      const isAddress = file !== undefined && /^\w[^=]*@/.test(text) && isClearlyLink(text);
      return file && !isAddress ? { file: withText(file) } : value(textValue('content', 'text', argument));
    }
    case 'content':
      return text ? value(textValue('content', 'text', argument)) : { inputs };
    case 'header':
      if (text.startsWith('@')) return { file: withText(text.slice(1)) };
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
      readSetting(key, withText(setting), scope);
      return {};
    }
    case 'task':
      readTaskName(argument, call);
      return {};
    case 'command':
      return { output: runText(argument, 'shell', call) };
    case 'code':
      return { output: runText(argument, profile.language ?? 'shell', call) };
    case 'encoded': {
      const decoded = withText(Buffer.from(text, 'base64').toString('utf16le'));
      return { output: runText(decoded, 'powershell', call) };
    }
    case 'sql':
    case 'sql-file':
    case 'patch':
    case 'patch-file': {
      const source = role.endsWith('-file') ? scope.open(argument, call.stdin) : argument;
      const isSql = role.startsWith('sql');
      const known = scope.knownText(source);
      if (known) return addAll(isSql ? readSql(known, scope) : readPatch(known, scope));
      if (!isSql && !source.inputs.some(({ kind }) => kind === 'download')) return {};
      // An unseen file of the project is trusted like its code. Other unseen text is not.
      const isOwnFile = source.inputs.every(({ kind }) => kind === 'file');
      return addAll([
        { effect: isOwnFile ? 'run' : 'unknown', name, values: [], inputs: [...source.inputs] },
      ]);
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
