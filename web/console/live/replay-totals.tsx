import type { ReplayedPage } from '../../../src/integrations/replay/index.ts';
import { plural } from '../../../src/util/index.ts';
import './replay-totals.css';

/** The same counts as at the end of `mantlet replay`. */
export function ReplayTotalsView({ totals, mode }: { totals: ReplayedPage['totals']; mode: string }) {
  const { transcripts, interrupted, unreadable, verdicts, rules } = totals;
  const { allow, ask, deny } = verdicts;
  return (
    <section className="replay-totals card" aria-label="Totals">
      <p>
        {plural(transcripts, 'transcript')} in {mode} mode, {interrupted} with a held call.
        {unreadable > 0 && ` ${unreadable} more could not be read.`}
      </p>
      <p>
        {plural(allow + ask + deny, 'call')}: {allow} allow, {ask} ask, {deny} deny.
      </p>
      {rules.length > 0 && (
        <ul aria-label="Held calls by rule">
          {rules.map(({ rule, count }) => (
            <li key={rule}>
              <b>{count}</b> <code>{rule}</code>
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
