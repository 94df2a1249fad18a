import { useSyncExternalStore } from 'react';

// The pass is a signed sign-in token. It is not kept in a cookie, because a browser would also send that to every
// other port of this host, and with requests that another site makes.
const KEY = 'mantlet.pass';

export const storedPass = (): string | null => localStorage.getItem(KEY);

export function setPass(pass: string | null): void {
  if (pass === null) {
    localStorage.removeItem(KEY);
    sessionStorage.clear();
  } else localStorage.setItem(KEY, pass);
  dispatchEvent(new StorageEvent('storage'));
}

/** The link that `mantlet serve` prints has a pass after its `#`, which must not stay in the address. */
export function takePassFromLink(): void {
  function take() {
    const pass = /^#pass=([\w.-]+)$/.exec(location.hash)?.[1];
    if (!pass) return;
    history.replaceState(null, '', location.pathname + location.search);
    setPass(pass);
  }
  take();
  addEventListener('hashchange', take);
}

function subscribe(onChange: () => void): () => void {
  addEventListener('storage', onChange);
  return () => removeEventListener('storage', onChange);
}

export function usePass(): string | null {
  return useSyncExternalStore(subscribe, storedPass);
}
