/**
 * Runs `work` on each item, with at most `limit()` under way. It starts no more once `isOver()` or one has failed, and
 * settles when all that it started have.
 */
export async function forEachAtOnce<Item>(
  items: AsyncIterable<Item>,
  { limit, isOver }: { limit(): number; isOver(): boolean },
  work: (item: Item) => Promise<void>,
): Promise<void> {
  const failures: unknown[] = [];
  let underWay = 0;
  let wake = (): void => {};
  const oneEnds = (): Promise<void> => new Promise((resolve) => (wake = resolve));
  try {
    for await (const item of items) {
      while (underWay >= limit()) await oneEnds();
      if (failures.length > 0 || isOver()) break;
      underWay++;
      void work(item)
        .catch((error) => failures.push(error))
        .then(() => {
          underWay--;
          wake();
        });
    }
  } finally {
    while (underWay > 0) await oneEnds();
  }
  if (failures.length > 0) throw failures[0];
}
