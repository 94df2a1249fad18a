import type { Ruling } from '../../../src/sessions/index.ts';
import { Notice } from '../notice.tsx';
import { PolicySnippet } from '../policy-snippet.tsx';
import { heldVerdict } from './ruling-view.tsx';

const NO_EXCEPTION =
  'No exception can allow only this call. Its arguments are too long or hold a secret, or do not show all that it does, or the rule is one that no exception should lift.';
const ATTACK_WARNING = 'The call follows text that reads like an attack. Read that text first.';

/** An exception that was stored without the call's arguments would allow other calls too. */
function draftOf({ exceptions }: Ruling): Ruling['exceptions'] {
  return exceptions?.every(({ args }) => args !== undefined) ? exceptions : undefined;
}

/** Offers a policy exception for a call that the guard held. Other defenses have no policy, and name no layer. */
export function ExceptionView({ ruling }: { ruling: Ruling }) {
  if (!heldVerdict(ruling) || !ruling.rule.startsWith(`${ruling.layer}.`)) return null;
  const draft = draftOf(ruling);
  return (
    <details className="exception">
      <summary>A false alarm?</summary>
      {draft ? (
        <>
          <p className="muted">These entries allow the call with exactly these arguments.</p>
          <PolicySnippet entries={draft} />
          {ruling.rule === 'verify.injected-instruction' && (
            <Notice tone="warn" title="Before you do" lines={[ATTACK_WARNING]} />
          )}
        </>
      ) : (
        <p className="muted">{NO_EXCEPTION}</p>
      )}
    </details>
  );
}
