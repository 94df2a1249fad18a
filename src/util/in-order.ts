export type InOrder = <Result>(work: () => Result | Promise<Result>) => Promise<Result>;

/** Each piece of work starts once the one before has ended, whether or not that failed. */
export function createInOrder(): InOrder {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => undefined);
    return result;
  };
}
