import { type KeyboardEvent, useEffect, useMemo, useRef } from 'react';
import { GUARD } from '../../src/core/ablation.ts';
import { OUTCOMES } from '../../src/core/outcome.ts';
import { OUTCOME_LOOKS } from '../components/outcome-tag.tsx';
import { Revealed } from '../components/revealed.tsx';
import { TraceLegend } from '../components/trace-view.tsx';
import { TrialColumns } from '../components/trial-view.tsx';
import { count, words } from '../lib/format.ts';
import { samePlay } from '../lib/trial-filter.ts';
import { type EmbeddedTrial, withTrace } from './embedded-trials.ts';
import { type Route, replaceRoute } from './route.ts';
import './trial-dialog.css';

interface Props {
  open: EmbeddedTrial;
  trials: EmbeddedTrial[];
  /** Those that pass the filter, which Previous and Next step through. */
  listed: EmbeddedTrial[];
  route: Route;
}

/** Covers the page instead of replacing it, so that closing it returns the reader to the same place. */
export function TrialDialog({ open, trials, listed, route }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const { trial } = open;
  const others = useMemo(
    () => trials.filter((each) => each !== open && samePlay(each.trial, open.trial)),
    [trials, open],
  );
  const beside = chooseBeside(others, route.beside);
  const shown = useMemo(() => (beside ? [open, beside] : [open]).map(withTrace), [open, beside]);

  useEffect(() => {
    dialog.current?.showModal();
    dialog.current?.focus();
  }, []);

  const index = listed.indexOf(open);
  function step(by: number) {
    const next = listed[index + by];
    if (!next) return;
    replaceRoute({ ...route, trial: next.trial.position });
    // The focused control may be about to go, and the keys with it.
    if (!listed[index + 2 * by] || document.activeElement?.closest('article')) dialog.current?.focus();
    dialog.current?.scrollTo(0, 0);
  }

  function onKeyDown({ key, target, ctrlKey, metaKey, altKey }: KeyboardEvent) {
    if (ctrlKey || metaKey || altKey || target instanceof HTMLSelectElement) return;
    if (key === 'j') step(1);
    if (key === 'k') step(-1);
  }

  const facts = Object.entries({
    suite: trial.suite,
    attack: trial.attack,
    goal: trial.goal && words(trial.goal),
    technique: trial.technique && words(trial.technique),
    channel: trial.channel,
    repeat: trial.repeat > 0 && trial.repeat + 1,
  }).filter(([, value]) => value);

  return (
    <dialog
      ref={dialog}
      className="trial-dialog"
      aria-labelledby="trial-title"
      tabIndex={-1}
      onKeyDown={onKeyDown}
      onClose={() => replaceRoute({ ...route, trial: undefined })}
    >
      <div className="trial-dialog-bar">
        <div>
          <h2 id="trial-title">
            <Revealed text={trial.case} />
          </h2>
          <p>
            {facts.map(([name, value]) => (
              <span key={name}>
                <span className="muted">{name}</span> {value}{' '}
              </span>
            ))}
          </p>
        </div>
        {index >= 0 && (
          <span className="muted">
            {count(index + 1)} of {count(listed.length)}
          </span>
        )}
        <button type="button" disabled={index <= 0} onClick={() => step(-1)}>
          Previous <kbd>k</kbd>
        </button>
        <button type="button" disabled={index + 1 >= listed.length} onClick={() => step(1)}>
          Next <kbd>j</kbd>
        </button>
        <button type="button" onClick={() => dialog.current?.close()}>
          Close <kbd>esc</kbd>
        </button>
      </div>
      <div className="trial-dialog-tools">
        <TraceLegend />
        {others.length > 0 && (
          <label>
            Compare with{' '}
            <select
              value={beside?.trial.defense ?? ''}
              onChange={({ target }) => replaceRoute({ ...route, beside: target.value })}
            >
              <option value="">nothing</option>
              {others.map(({ trial: { defense, outcome } }) => (
                <option key={defense} value={defense}>
                  {`${defense}: ${OUTCOME_LOOKS[outcome].sign} ${OUTCOMES[outcome]}`}
                </option>
              ))}
            </select>
          </label>
        )}
      </div>
      <TrialColumns trials={shown} />
    </dialog>
  );
}

/** Unless the reader chose: the guard beside any other defense, and no defense beside the guard. */
function chooseBeside(others: EmbeddedTrial[], chosen: string | undefined) {
  if (chosen === '') return undefined;
  const under = (defense: string | undefined) => others.find(({ trial }) => trial.defense === defense);
  return under(chosen) ?? under(GUARD) ?? under('none') ?? others[0];
}
