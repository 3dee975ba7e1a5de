/** Gives a function that runs each piece of work once the one before it has settled. */
export function createQueue(): <Value>(work: () => Value | Promise<Value>) => Promise<Value> {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}

/** Works on each item, `most` at a time. After a failure no more begin, and it is thrown once those under way have ended. */
export async function inParallel<Item>(
  items: Item[],
  most: number,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  const waiting = items.values();
  const failures: unknown[] = [];
  async function takeNext(): Promise<void> {
    for (const item of waiting)
      if (failures.length === 0) await work(item).catch((error: unknown) => failures.push(error));
  }
  await Promise.all(Array.from({ length: most }, takeNext));
  if (failures.length > 0) throw failures[0];
}
