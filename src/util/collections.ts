export function distinct<Item>(items: Item[]): Item[] {
  return [...new Set(items)];
}

/** `id`, unless it is empty or taken: some agents give no ids, or the same one in every reply. */
export function claimId(id: string, taken: Set<string>): string {
  let own = id;
  for (let number = taken.size; own === '' || taken.has(own); number++) own = `call_${number}`;
  taken.add(own);
  return own;
}

export function* chunked<Item>(items: Item[], size: number): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
