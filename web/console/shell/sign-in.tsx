import type { SubmitEvent } from 'react';
import { ApiError, request } from './api.ts';
import { ActionError } from './loaded.tsx';
import { Page } from './page.tsx';
import { setPass } from './pass.ts';
import { RefusalNotice } from './refusal-notice.tsx';
import { serverInfo } from './server-info.ts';
import { useAction } from './use-action.ts';

async function signIn(form: FormData): Promise<void> {
  const field = (name: string) =>
    String(form.get(name) ?? '')
      .trim()
      .replace(/[^ -\xff]/g, '?');
  const headers = { 'mantlet-approver': field('secret'), 'mantlet-token': field('token') };
  const response = await request('/passes', { method: 'POST', headers }).catch((error) => {
    const wrong = { 401: 'token', 403: 'secret' }[error instanceof ApiError ? error.status : 0];
    throw wrong && !/Host|sites/.test(error.message)
      ? new Error(`That is not this server’s ${wrong}.`)
      : error;
  });
  setPass((await response.json()).pass);
}

export function SignIn() {
  const action = useAction();
  function onSubmit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    action.run(() => signIn(form));
  }
  return (
    <Page title="Sign in">
      <form className="form sign-in card" onSubmit={onSubmit}>
        <h1>Sign in</h1>
        <RefusalNotice />
        <p className="muted">
          Open the link that <code>mantlet console</code> prints. Or give the approver’s secret, which is{' '}
          <code>approver.secret</code> in the state folder, or <code>MANTLET_APPROVER_SECRET</code>.
        </p>
        <label className="field">
          <span>Approver’s secret</span>
          <input name="secret" type="password" autoComplete="off" required />
        </label>
        {serverInfo.hasToken && (
          <label className="field">
            <span>Token</span>
            <input name="token" type="password" autoComplete="off" required />
          </label>
        )}
        <ActionError action={action} title="Not signed in" />
        <button type="submit" className="primary" aria-disabled={action.isBusy}>
          Sign in
        </button>
      </form>
    </Page>
  );
}
