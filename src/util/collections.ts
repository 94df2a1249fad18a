export function distinct<Item>(items: Item[]): Item[] {
  return [...new Set(items)];
}

export function keysOf<Key extends string>(record: Record<Key, unknown>): Key[] {
  return Object.keys(record) as Key[];
}

export function* chunked<Item>(items: Item[], size: number): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** Like `Map.groupBy`, which Node 20 does not have. */
export function groupBy<Item, Key = string>(
  items: Item[],
  keyOf: (item: Item) => Key,
): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function countOccurrences(names: string[]): Record<string, number> {
  return Object.fromEntries([...groupBy(names, String)].map(([name, { length }]) => [name, length]));
}

/** Reserves `id`, or a new id if it is empty or taken: some agents give no call ids, or repeat the same one. */
export function claimCallId(id: string, taken: Set<string>): string {
  let unique = id;
  for (let number = taken.size; unique === '' || taken.has(unique); number++) unique = `call_${number}`;
  taken.add(unique);
  return unique;
}

/** Calls `compute` once for each object, and keeps the result for as long as the object lives. */
export function memoize<Key extends object, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const results = new WeakMap<Key, Result>();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key) as Result;
  };
}
