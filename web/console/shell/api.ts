import useSWR, { type SWRResponse } from 'swr';
import { currentPass, hasExpired, refusesPass } from './check-pass.ts';
import { setPass, storedPass } from './pass.ts';

export interface Paged<Item> {
  items: Item[];
  total: number;
  offset: number;
}

export class ApiError extends Error {
  constructor(
    message: string,
    /** 0 if nothing answered. */
    readonly status: number,
  ) {
    super(message);
  }
}

/** Encodes each value, so that no id from an address can lead to another route. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export async function request(
  route: string,
  init: RequestInit & { headers?: Record<string, string> } = {},
): Promise<Response> {
  const pass = await currentPass();
  const headers = { ...(pass && { 'mantlet-approver': pass }), ...init.headers };
  const response = await fetch(`/api/v1${route}`, { ...init, headers }).catch(() => {
    throw new ApiError('The server does not answer. Is mantlet serve still running?', 0);
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  if (pass !== null && refusesPass(error?.code) && pass === storedPass())
    setPass(null, { isExpired: hasExpired(pass, response), isFromLink: false });
  throw new ApiError(error?.message ?? `The server answered ${response.status}.`, response.status);
}

export async function post<Value>(route: string, body: object = {}): Promise<Value> {
  const headers = { 'content-type': 'application/json' };
  return (await request(route, { method: 'POST', headers, body: JSON.stringify(body) })).json();
}

export type Query<Value> = SWRResponse<Value, Error>;

interface Options<Value> {
  /** How long to wait before asking again, in milliseconds, or 0 for never. */
  every?: number | ((latest: Value | undefined) => number);
  /** Keeps the current data until the next arrives, as for a list whose filter changed. */
  keep?: boolean;
  /** Replaces the GET request. */
  load?(): Promise<Value>;
}

const RETRY_INTERVAL_MS = 2000;

/** With a null route, no request is made. */
export function useApi<Value>(
  route: string | null,
  { every = 0, keep = false, load }: Options<Value> = {},
): Query<Value> {
  return useSWR<Value, Error>(route, load ?? (async () => (await request(route ?? '')).json()), {
    refreshInterval: every,
    keepPreviousData: keep,
    dedupingInterval: 300,
    revalidateOnFocus: every !== 0,
    // The server is on this machine, or near it, so it may answer even if the browser is offline.
    isOnline: () => true,
    onErrorRetry(error, _key, _config, retry, options) {
      if (error instanceof ApiError && (error.status === 0 || error.status > 500))
        setTimeout(retry, RETRY_INTERVAL_MS, options);
    },
  });
}

export async function download(route: string): Promise<Blob> {
  const response = await request(route);
  const blob = await response.blob();
  const link = document.createElement('a');
  link.download = /filename="(.*)"/.exec(response.headers.get('content-disposition') ?? '')?.[1] ?? '';
  link.href = URL.createObjectURL(blob);
  link.click();
  setTimeout(URL.revokeObjectURL, 60_000, link.href);
  return blob;
}
