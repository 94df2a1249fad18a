import { useSyncExternalStore } from 'react';

// The pass is a signed sign-in token. It is not kept in a cookie, because a browser would also send that to every
// other port of this host, and with requests that another site makes.
const KEY = 'mantlet.pass';

/** Why the server refused a pass, and whether that pass came with the link that was just opened. */
export interface PassRefusal {
  isExpired: boolean;
  isFromLink: boolean;
}

let refusal: PassRefusal | null = null;

const notify = (): void => void dispatchEvent(new StorageEvent('storage'));

export const storedPass = (): string | null => localStorage.getItem(KEY);

export function setPass(pass: string | null, reason: PassRefusal | null = null): void {
  if (pass === null) {
    localStorage.removeItem(KEY);
    sessionStorage.clear();
  } else localStorage.setItem(KEY, pass);
  // If both a link and the stored pass are refused, the link is what the user asks about.
  setRefusal(reason && refusal?.isFromLink && !reason.isFromLink ? refusal : reason);
}

export function setRefusal(reason: PassRefusal | null): void {
  refusal = reason;
  notify();
}

function subscribe(onChange: () => void): () => void {
  addEventListener('storage', onChange);
  return () => removeEventListener('storage', onChange);
}

export function usePass(): string | null {
  return useSyncExternalStore(subscribe, storedPass);
}

export function useRefusal(): PassRefusal | null {
  return useSyncExternalStore(subscribe, () => refusal);
}
