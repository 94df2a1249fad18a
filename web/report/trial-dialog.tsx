import { useEffect, useMemo, useRef } from 'react';
import { isCounterpart } from '../../src/bench/index.ts';
import { chooseCounterpart, TrialBar } from '../components/trial-bar.tsx';
import { TrialColumns } from '../components/trial-view.tsx';
import { type EmbeddedTrial, withTrace } from './embedded-trials.ts';
import { type Route, replaceRoute } from './route.ts';
import './trial-dialog.css';

interface Props {
  open: EmbeddedTrial;
  trials: EmbeddedTrial[];
  /** The trials that pass the filter, which Previous and Next step through. */
  listed: EmbeddedTrial[];
  route: Route;
}

/** Covers the page instead of replacing it, so that closing it returns the reader to the same place. */
export function TrialDialog({ open, trials, listed, route }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const others = useMemo(
    () => trials.filter((other) => other !== open && isCounterpart(other.trial, open.trial)),
    [trials, open],
  );
  const chosen = chooseCounterpart(
    others.map(({ trial }) => trial),
    route.beside,
  );
  const beside = others.find(({ trial }) => trial === chosen);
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
    // The focused control may be about to be removed or disabled, which would stop the keys from working.
    if (!listed[index + 2 * by] || document.activeElement?.closest('article')) dialog.current?.focus();
    dialog.current?.scrollTo(0, 0);
  }

  return (
    <dialog
      ref={dialog}
      className="trial-dialog"
      aria-labelledby="trial-title"
      tabIndex={-1}
      onClose={() => replaceRoute({ ...route, trial: undefined })}
    >
      <TrialBar
        trial={open.trial}
        heading="h2"
        index={index}
        total={listed.length}
        onStep={step}
        others={others.map(({ trial }) => trial)}
        beside={beside?.trial}
        onBeside={(defense) => replaceRoute({ ...route, beside: defense })}
      >
        <button type="button" onClick={() => dialog.current?.close()}>
          Close <kbd>esc</kbd>
        </button>
      </TrialBar>
      <TrialColumns trials={shown} />
    </dialog>
  );
}
