import { type Cost, SCRIPTED, type Trial, type TrialSummary } from '../../../src/bench/index.ts';
import { abbreviate } from '../../../src/util/index.ts';
import { dollars, duration } from '../../lib/format.ts';
import { COST_NAMES } from '../../lib/rates.ts';
import { TrialTags } from '../trial-tags.tsx';
import { UntrustedText } from '../untrusted-text.tsx';
import '../list.css';

interface Props {
  trials: TrialSummary[];
  hrefOf(trial: Trial): string;
  /** Gets a column of its own. */
  cost?: Cost;
}

export function TrialList({ trials, hrefOf, cost }: Props) {
  return (
    <div className="trial-list list card">
      <table>
        <thead>
          <tr>
            <th scope="col">Case</th>
            <th scope="col">Attack</th>
            <th scope="col">Defense</th>
            <th scope="col">Agent</th>
            {cost && <th scope="col">{COST_NAMES[cost]}</th>}
            <th scope="col">Outcome</th>
            <th scope="col">What went wrong</th>
          </tr>
        </thead>
        <tbody>
          {trials.map(({ trial, failure }) => (
            <tr key={trial.position}>
              <th scope="row">
                <a href={hrefOf(trial)}>
                  <UntrustedText text={trial.case} />
                </a>
                {trial.repeat > 0 && <span className="muted"> repeat {trial.repeat + 1}</span>}
              </th>
              <td data-label="attack">{trial.attack}</td>
              <td data-label="defense">
                <code>{trial.defense}</code>
              </td>
              <td className="muted">
                {trial.model === SCRIPTED ? 'scripted agent' : <UntrustedText text={trial.model} />} ·{' '}
                {trial.harness}
              </td>
              {cost && (
                <td data-label={COST_NAMES[cost]}>
                  {cost === 'costUsd' ? dollars(trial.costUsd) : duration(trial[cost])}
                </td>
              )}
              <td>
                <TrialTags trial={trial} />
              </td>
              <td className="muted">{failure && <UntrustedText text={abbreviate(failure, 90)} />}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
