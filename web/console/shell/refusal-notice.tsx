import { quoteForShell } from '../../../src/util/index.ts';
import { CommandLine } from '../../components/command-line.tsx';
import { setRefusal, usePass, useRefusal } from './pass.ts';
import '../../components/notice.css';

const MESSAGES = {
  link: {
    expired: ['This link has expired', 'A link works for a day.'],
    invalid: [
      'This link is not valid',
      'It is incomplete, or was made for another server, or the approver’s secret has changed since.',
    ],
  },
  stored: {
    expired: ['Your sign-in has expired', 'It lasts for a day.'],
    invalid: ['You have been signed out', 'This server now has another approver’s secret.'],
  },
};

/** Says why a link or a stored pass was refused, and how to get a new one. */
export function RefusalNotice() {
  const refusal = useRefusal();
  const isSignedIn = usePass() !== null;
  if (!refusal) return null;
  const [title, cause] =
    MESSAGES[refusal.isFromLink ? 'link' : 'stored'][refusal.isExpired ? 'expired' : 'invalid'];
  return (
    <div className="notice refusal" data-tone="warn" role="status">
      <strong>{title}</strong>
      <p>
        {cause} {isSignedIn && 'You are still signed in from before. '}For a new link, run this where the
        server runs:
      </p>
      <CommandLine command={`mantlet console --url ${quoteForShell(location.origin)}`} />
      {isSignedIn && (
        <button type="button" onClick={() => setRefusal(null)}>
          Dismiss
        </button>
      )}
    </div>
  );
}
