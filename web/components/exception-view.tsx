import type { Ruling } from '../../src/sessions/index.ts';
import { exceptionsYaml } from '../lib/exception.ts';
import { CommandLine } from './command-line.tsx';
import { Notice } from './notice.tsx';
import { heldVerdict } from './ruling-view.tsx';

const NONE =
  'No exception fits just this call. Its arguments are too long or hold a secret, or do not show all that it does, or the rule is one that no exception should lift.';
const ATTACK = 'The call follows text that reads like an attack. Read that text first.';

/** An entry that was stored without the call's arguments would allow other calls too. */
function draftOf({ exceptions }: Ruling): Ruling['exceptions'] {
  return exceptions?.every(({ args }) => args !== undefined) ? exceptions : undefined;
}

/** Turns a call that the guard held into a piece of policy. Other defenses have no policy, and name no layer. */
export function ExceptionView({ ruling }: { ruling: Ruling }) {
  if (!heldVerdict(ruling) || !ruling.rule.startsWith(`${ruling.layer}.`)) return null;
  const draft = draftOf(ruling);
  return (
    <details className="exception">
      <summary>A false alarm?</summary>
      {draft ? (
        <>
          <p className="muted">
            Add this to <code>mantlet.yaml</code>, and start the guard again. It allows the call with exactly
            these arguments.
          </p>
          <CommandLine command={exceptionsYaml(draft)} isBlock />
          {ruling.rule === 'verify.injected-instruction' && (
            <Notice tone="warn" title="Before you do" lines={[ATTACK]} />
          )}
        </>
      ) : (
        <p className="muted">{NONE}</p>
      )}
    </details>
  );
}
