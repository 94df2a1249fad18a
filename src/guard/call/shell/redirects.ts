import type { Redirection } from 'unbash';
import { expandText, expandValue } from './expand.ts';
import { emptyFile, readFile, writeFile } from './files.ts';
import type { Shell } from './scope.ts';
import { EMPTY, literal, partial, type ShellValue } from './shell-value.ts';

/** Runs a command with the input that its redirections give it. Returns the output that they leave. */
export function withRedirects(
  redirects: readonly Redirection[],
  scope: Shell,
  stdin: ShellValue,
  run: (stdin: ShellValue) => ShellValue,
  printsNothing = false,
): ShellValue {
  let input = stdin;
  for (const redirect of redirects) {
    if (redirect.type === 'HereDoc') {
      const { parts, text } = redirect.body;
      input = parts ? expandText(parts, scope, stdin) : literal(text);
    } else if (redirect.target && (redirect.operator === '<<<' || redirect.operator === '<')) {
      const target = expandValue(redirect.target, scope, stdin);
      const command = `< ${target.text}`;
      const data =
        redirect.operator === '<' ? readFile(target, { name: '<', command }, scope, input) : target;
      // Kept for a later `<&3`, under a name that no variable can have.
      if (redirect.descriptor?.type === 'FileDescriptor')
        scope.variables.set(`&${redirect.descriptor.value}`, [data]);
      input = data;
    } else if (redirect.operator === '<&')
      input = scope.variables.get(`&${redirect.target?.value}`)?.[0] ?? input;
  }
  const output = run(input);
  let rest = output;
  for (const redirect of redirects) {
    if (redirect.type !== 'Redirect' || redirect.operator === '<' || !redirect.target) continue;
    const { operator, descriptor } = redirect;
    const target = expandValue(redirect.target, scope, output);
    if (operator.endsWith('&') && /^(?:\d+-?|-)$/.test(target.text)) continue;
    const isStdout = !descriptor || (descriptor.type === 'FileDescriptor' && descriptor.value === 1);
    // Any descriptor may be a copy of stdout, so the inputs go to all of them.
    const written = isStdout ? output : partial('', output.inputs);
    const label = { name: '>', command: `${operator} ${target.text}` };
    if (printsNothing && isStdout && /^&?>\|?$/.test(operator)) emptyFile(target, label, scope);
    writeFile(target, written, label, scope);
    if (isStdout && !/^\/dev\/(?:stdout|fd\/1)$/.test(target.text)) rest = EMPTY;
  }
  return rest;
}
