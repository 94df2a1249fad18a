export interface Upload {
  /** Differs each time that a file is given, since it may have changed. */
  id: number;
  name: string;
  bytes: Uint8Array<ArrayBuffer>;
}

const KEY = 'mantlet.replay';
/** A tab's storage takes about this much. */
const LARGEST_KEPT = 2e6;

/** Reads a file, and keeps a small one in this tab, so that its replay survives a reload. */
export async function keepUpload(file: File): Promise<Upload> {
  const upload = { id: Date.now(), name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) };
  sessionStorage.removeItem(KEY);
  if (file.size <= LARGEST_KEPT) {
    const bytes = btoa(Array.from(upload.bytes, (byte) => String.fromCharCode(byte)).join(''));
    sessionStorage.setItem(KEY, JSON.stringify({ ...upload, bytes }));
  }
  return upload;
}

export function keptUpload(): Upload | undefined {
  const kept = JSON.parse(sessionStorage.getItem(KEY) ?? 'null');
  return kept
    ? { ...kept, bytes: Uint8Array.from(atob(kept.bytes), (each) => each.charCodeAt(0)) }
    : undefined;
}
