import type { Proposal } from '../../../src/integrations/replay/index.ts';
import { plural, yamlItems } from '../../../src/util/index.ts';
import { CommandLine } from '../../components/command-line.tsx';
import { Facts } from '../../components/facts.tsx';
import { Notice } from '../../components/notice.tsx';
import { PolicySnippet } from '../../components/policy-snippet.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { ActionError } from '../shell/loaded.tsx';
import { useAction } from '../shell/use-action.ts';

interface Props {
  proposal: Proposal;
  /** Without it, the entries are shown with the steps to add them by hand. */
  onAccept?(): Promise<void>;
  /** Whether the example is from a stored session, which has a page. */
  isStored: boolean;
}

export function ProposalCard({ proposal, onAccept, isStored }: Props) {
  const { id, entries, descriptions, warnings, holds, sessions, shared, example } = proposal;
  const action = useAction();
  const source = <UntrustedText text={example.transcript} />;
  return (
    <li className="proposal card stack">
      <header>
        <h3 id={`proposal-${id}`}>
          {plural(holds, 'hold')} of <UntrustedText text={example.tool} /> in{' '}
          {plural(sessions, isStored ? 'session' : 'transcript')}
        </h3>
        {onAccept && (
          <button
            type="button"
            className="primary"
            aria-describedby={`proposal-${id}`}
            aria-disabled={action.isBusy}
            onClick={() => action.run(onAccept)}
          >
            {action.isBusy ? 'Accepting…' : 'Accept'}
          </button>
        )}
      </header>
      <ActionError action={action} title="It was not added" />
      {descriptions.map((text) => (
        <p key={text}>
          <UntrustedText text={text} />
        </p>
      ))}
      <Notice tone="warn" title="Before you accept" lines={warnings} />
      {shared > 0 && <p className="muted">For {plural(shared, 'hold')}, another proposal is needed too.</p>}
      {onAccept ? <CommandLine command={yamlItems(entries)} isBlock /> : <PolicySnippet entries={entries} />}
      <Facts
        stacked
        of={{
          'For example': isStored ? (
            <a href={`/sessions/${encodeURIComponent(example.transcript)}`}>{source}</a>
          ) : (
            source
          ),
          Arguments: example.args,
          'Held because': example.reasons.join(' '),
        }}
      />
    </li>
  );
}
