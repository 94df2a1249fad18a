import { setPass, setRefusal, storedPass } from './pass.ts';
import { serverInfo } from './server-info.ts';

const CHECK_TIMEOUT_MS = 5000;
const REFUSAL_CODES = ['approver_required', 'token_required'];

let linkCheck: Promise<void> | undefined;

export const refusesPass = (errorCode: unknown): boolean => REFUSAL_CODES.includes(String(errorCode));

/** A pass begins with its expiry time. The server's clock decides, since the browser's may be wrong. */
export function hasExpired(pass: string, { headers }: Response): boolean {
  // The header leaves out the milliseconds.
  const now = Date.parse(headers.get('date') ?? '') + 1000 || Date.now();
  return Number(/^(\d+)\./.exec(pass)?.[1]) <= now;
}

/** Waits until a link's pass has been checked, so that no request is sent with a pass that is about to be replaced. */
export async function currentPass(): Promise<string | null> {
  await linkCheck;
  return storedPass();
}

async function checkLink(pass: string): Promise<void> {
  // A browser that is signed in keeps its pass unless the server accepts the new one.
  if (storedPass() === null) setPass(pass);
  const response = await fetch('/api/v1/approvals?limit=1', {
    headers: { 'mantlet-approver': pass },
    signal: AbortSignal.timeout(CHECK_TIMEOUT_MS),
  }).catch(() => undefined);
  if (response?.ok) return setPass(pass);
  const body = await response?.json().catch(() => undefined);
  if (!response || !refusesPass(body?.error?.code)) return;
  const reason = { isExpired: hasExpired(pass, response), isFromLink: true };
  if (storedPass() === pass) setPass(null, reason);
  else setRefusal(reason);
}

/** The link that `mantlet serve` prints has a pass after its `#`, which must not stay in the address. */
export function takePassFromLink(): void {
  function take() {
    // Punctuation that was copied with the link is ignored.
    const pass = /^#pass=([\w-]*(?:\.[\w-]+)?)/.exec(location.hash)?.[1];
    if (pass === undefined) return;
    history.replaceState(null, '', location.origin + location.pathname + location.search);
    if (!serverInfo.isPublic) linkCheck = checkLink(pass);
  }
  take();
  addEventListener('hashchange', take);
}
