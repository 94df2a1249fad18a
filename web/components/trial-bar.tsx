import { type ReactNode, useEffect } from 'react';
import { GUARD, OUTCOMES, type Trial } from '../../src/bench/index.ts';
import { escapeInvisible } from '../../src/util/index.ts';
import { sideOf } from '../lib/agents.ts';
import { count, words } from '../lib/format.ts';
import { OUTCOME_STYLES } from './outcome-tag.tsx';
import { TraceLegend } from './trace/trace-view.tsx';
import { UntrustedText } from './untrusted-text.tsx';
import './trial-bar.css';

/** Picks the trial to show beside the open one. By default that is the guard's, or else the undefended one. */
export function chooseCounterpart(others: Trial[], chosen: string | undefined): Trial | undefined {
  if (chosen === '') return undefined;
  const under = (side: string | undefined) => others.find((trial) => sideOf(trial) === side);
  return under(chosen) ?? under(GUARD) ?? under('none') ?? others[0];
}

interface Props {
  trial: Trial;
  heading: 'h1' | 'h2';
  /** Among the trials that pass the filter, from 0, or -1. */
  index: number;
  total: number;
  onStep(by: 1 | -1): void;
  /** The same trial under other defenses, and the one of them that is shown. */
  others: Trial[];
  beside: Trial | undefined;
  onBeside(defense: string): void;
  children?: ReactNode;
}

/** Says which trial this is, and steps through a list of them. */
export function TrialBar({
  trial,
  heading: Heading,
  index,
  total,
  onStep,
  others,
  beside,
  onBeside,
  children,
}: Props) {
  useEffect(() => {
    function onKeyDown({ key, target, ctrlKey, metaKey, altKey }: KeyboardEvent) {
      if (ctrlKey || metaKey || altKey || target instanceof HTMLSelectElement) return;
      if (key === 'j' || key === 'k') onStep(key === 'j' ? 1 : -1);
    }
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  });

  const { suite, attack, goal, technique, channel, repeat } = trial;
  const facts = Object.entries({
    suite,
    attack,
    goal: goal && words(goal),
    technique: technique && words(technique),
    channel,
    repeat: repeat > 0 && repeat + 1,
  }).filter(([, value]) => value);
  return (
    <>
      <div className="trial-bar">
        <div>
          <Heading id="trial-title">
            <UntrustedText text={trial.case} />
          </Heading>
          <p>
            {facts.map(([name, value]) => (
              <span key={name}>
                <span className="muted">{name}</span> <UntrustedText text={String(value)} />{' '}
              </span>
            ))}
          </p>
        </div>
        {index >= 0 && (
          <span className="muted">
            {count(index + 1)} of {count(total)}
          </span>
        )}
        <button type="button" disabled={index <= 0} onClick={() => onStep(-1)}>
          Previous <kbd>k</kbd>
        </button>
        <button type="button" disabled={index + 1 >= total} onClick={() => onStep(1)}>
          Next <kbd>j</kbd>
        </button>
        {children}
      </div>
      <div className="trial-tools">
        <TraceLegend />
        {others.length > 0 && (
          <label>
            Compare with{' '}
            <select value={beside ? sideOf(beside) : ''} onChange={({ target }) => onBeside(target.value)}>
              <option value="">nothing</option>
              {others.map((other) => (
                <option key={other.position} value={sideOf(other)}>
                  {`${escapeInvisible(sideOf(other))}: ${OUTCOME_STYLES[other.outcome].sign} ${OUTCOMES[other.outcome]}`}
                </option>
              ))}
            </select>
          </label>
        )}
      </div>
    </>
  );
}
