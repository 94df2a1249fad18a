import type { Ruling } from '../../src/core/trace.ts';
import { exceptionsYaml } from '../lib/exception.ts';
import { CommandLine } from './command-line.tsx';
import { Notice } from './notice.tsx';
import { heldVerdict } from './ruling-view.tsx';

const NONE =
  'No narrow exception fits. The rule protects the guard itself, or follows from an earlier call that was held, or objects to a command that cannot be parsed or that strict mode holds, or a value is too long or has a *.';

function cautionsOf({ rule, exceptions = [] }: Ruling): string[] {
  return [
    rule === 'verify.injected-instruction' &&
      'The call follows text that reads like an attack. Read that text first.',
    ...exceptions.map(({ rule, tool, argument, value }) => {
      if (value === undefined)
        return `This lifts ${rule} for every ${argument ? `value of ${argument} in` : 'call of'} ${tool}.`;
      return /redacted-[\da-f]{12}/.test(value)
        ? 'A secret is hidden in the value, so it will not match as it stands.'
        : `The rule will let ${tool} use a listed value, in any letter case, whatever else the call holds: any amount, text or attachment.`;
    }),
  ].flatMap((caution) => caution || []);
}

/** Turns a call that the guard held into a piece of policy. Other defenses have no policy, and name no layer. */
export function ExceptionView({ ruling }: { ruling: Ruling }) {
  if (!heldVerdict(ruling) || !ruling.rule.startsWith(`${ruling.layer}.`)) return null;
  return (
    <details className="exception">
      <summary>A false alarm?</summary>
      {ruling.exceptions ? (
        <>
          <p className="muted">
            Add this to <code>mantlet.yaml</code>, and start the guard again.
          </p>
          <CommandLine command={exceptionsYaml(ruling.exceptions)} isBlock />
          <Notice tone="warn" title="Before you do" lines={cautionsOf(ruling)} />
        </>
      ) : (
        <p className="muted">{NONE}</p>
      )}
    </details>
  );
}
