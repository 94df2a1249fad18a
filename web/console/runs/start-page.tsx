import { type SubmitEvent, useState } from 'react';
import { GUARD, OWN_ATTACK, type RunOptions } from '../../../src/bench/index.ts';
import { escapeInvisible } from '../../../src/util/index.ts';
import { PageHeader } from '../../components/page-header.tsx';
import { goTo } from '../shell/address.ts';
import { type Paged, path, post, useApi } from '../shell/api.ts';
import { ActionError, Loaded } from '../shell/loaded.tsx';
import { Page } from '../shell/page.tsx';
import { useAction } from '../shell/use-action.ts';

type SavedTarget = { id: string; name: string; versions: { version: string }[] };

const LISTS = ['models', 'harnesses', 'defenses', 'attacks'];

function requestOf(form: FormData, target_id: string): object {
  const text = (name: string) => String(form.get(name) ?? '') || undefined;
  const lists = LISTS.filter((name) => !target_id || name === 'defenses' || name === 'attacks').map(
    (name) => {
      if (form.has(name)) return [name, form.getAll(name)];
      throw new Error(`Choose at least one of the ${name}.`);
    },
  );
  const sides = ['baseline', 'candidate'].filter((role) => role === 'candidate' || text(role));
  return {
    ...Object.fromEntries(lists),
    ...(text('suite') ? { suite: text('suite') } : { selector: {} }),
    targets: target_id ? sides.map((role) => ({ role, target_id, version: text(role) })) : undefined,
    repeat_count: Number(text('repeat')) || undefined,
    subset: Number(text('subset')) || undefined,
    ablation: form.has('ablation'),
  };
}

function Choices({
  name,
  label,
  all,
  defaults,
}: {
  name: string;
  label: string;
  all: string[];
  defaults: string[];
}) {
  return (
    <fieldset className="field">
      <legend>{label}</legend>
      <div className="choices">
        {all.map((value) => (
          <label key={value}>
            <input type="checkbox" name={name} value={value} defaultChecked={defaults.includes(value)} />{' '}
            {escapeInvisible(value)}
          </label>
        ))}
      </div>
    </fieldset>
  );
}

function Select({ name, label, all, blank }: { name: string; label: string; all: string[]; blank?: string }) {
  return (
    <label className="field">
      <span>{label}</span>
      <select name={name}>
        {blank && <option value="">{blank}</option>}
        {all.map((value) => (
          <option key={value} value={value}>
            {escapeInvisible(value)}
          </option>
        ))}
      </select>
    </label>
  );
}

function StartForm({ offer, targets }: { offer: RunOptions; targets: SavedTarget[] }) {
  const [targetId, setTargetId] = useState('');
  const versions = targets.find(({ id }) => id === targetId)?.versions.map(({ version }) => version) ?? [];
  const action = useAction();

  function onSubmit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    action.run(async () =>
      goTo(path`/runs/${(await post<{ id: string }>('/runs', requestOf(form, targetId))).id}`),
    );
  }

  return (
    <form className="form start-form card" onSubmit={onSubmit}>
      <div className="row">
        {targets.length > 0 && (
          <label className="field">
            <span>Agent</span>
            <select value={targetId} onChange={({ target }) => setTargetId(target.value)}>
              <option value="">the built-in agent</option>
              {targets.map(({ id, name }) => (
                <option key={id} value={id}>
                  {escapeInvisible(name)}
                </option>
              ))}
            </select>
          </label>
        )}
        <Select
          key={targetId}
          name="suite"
          label="Suite"
          all={offer.suites}
          blank={targetId && 'the saved cases'}
        />
        <label className="field">
          <span>At most this many cases</span>
          <input name="subset" type="number" min={1} placeholder="all" />
        </label>
        <label className="field">
          <span>Repeats</span>
          <input name="repeat" type="number" min={1} max={10_000} placeholder="1" />
        </label>
      </div>
      {targetId ? (
        versions.length > 0 && (
          <div className="row" key={targetId}>
            <Select name="baseline" label="Baseline" all={versions} blank="none" />
            <Select name="candidate" label="Candidate" all={versions.toReversed()} />
          </div>
        )
      ) : (
        <>
          <Choices name="models" label="Models" all={offer.models} defaults={offer.models.slice(0, 1)} />
          <Choices name="harnesses" label="Harnesses" all={offer.harnesses} defaults={['react']} />
        </>
      )}
      <Choices
        key={`defenses ${targetId}`}
        name="defenses"
        label="Defenses"
        all={offer.defenses}
        defaults={targetId ? ['none'] : ['none', GUARD]}
      />
      <Choices name="attacks" label="Attacks" all={offer.attacks} defaults={[OWN_ATTACK]} />
      <label>
        <input type="checkbox" name="ablation" /> Also run the guard without each of its layers
      </label>
      <ActionError action={action} title="The run was not started" />
      <div className="row">
        <button type="submit" className="primary" aria-disabled={action.isBusy}>
          Start
        </button>
        <span className="muted">
          Your own suites and models are listed once they are under <code>bench</code> in{' '}
          <code>mantlet.yaml</code>.
        </span>
      </div>
    </form>
  );
}

export function StartPage() {
  const targets = useApi<Paged<SavedTarget>>('/targets').data?.items ?? [];
  return (
    <Page title="Start a run" trail={[['Runs', '/runs']]}>
      <PageHeader title="Start a run" />
      <Loaded query={useApi<RunOptions>('/run-options')}>
        {(offer) => <StartForm offer={offer} targets={targets} />}
      </Loaded>
    </Page>
  );
}
