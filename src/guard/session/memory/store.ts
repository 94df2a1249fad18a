/** Where entries are kept, as opaque strings. A `Map` will do. */
export interface MemoryStore {
  get(key: string): string | undefined | null | Promise<string | undefined | null>;
  set(key: string, entry: string): unknown;
  delete(key: string): unknown;
}
