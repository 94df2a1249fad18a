export interface Upload {
  /** Differs each time that a file is given, since it may have changed. */
  id: number;
  name: string;
  bytes: Uint8Array<ArrayBuffer>;
}

const KEY = 'mantlet.replay';
/** A tab's storage holds about this much. */
const MAX_SAVED_BYTES = 2e6;

/** Reads a file, and keeps a small one in this tab, so that its replay survives a reload. */
export async function saveUpload(file: File): Promise<Upload> {
  const upload = { id: Date.now(), name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) };
  sessionStorage.removeItem(KEY);
  if (file.size <= MAX_SAVED_BYTES) {
    const bytes = btoa(Array.from(upload.bytes, (byte) => String.fromCharCode(byte)).join(''));
    sessionStorage.setItem(KEY, JSON.stringify({ ...upload, bytes }));
  }
  return upload;
}

export function savedUpload(): Upload | undefined {
  const saved = JSON.parse(sessionStorage.getItem(KEY) ?? 'null');
  return saved
    ? { ...saved, bytes: Uint8Array.from(atob(saved.bytes), (byte) => byte.charCodeAt(0)) }
    : undefined;
}

/** The request that sends the file to the server, which keeps nothing between requests. */
export function uploadRequest({ bytes }: Upload) {
  return { method: 'POST', body: bytes, headers: { 'content-type': 'application/octet-stream' } };
}
