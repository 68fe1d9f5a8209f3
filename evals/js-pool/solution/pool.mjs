// Resolves to work(item) for each item, in the order of the items. At most `limit` calls
// are under way at once, and the next starts as soon as any of them ends.
export async function mapLimit(items, limit, work) {
  const results = [];
  const queue = items.entries();
  const worker = async () => {
    for (const [i, item] of queue) results[i] = await work(item);
  };
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, worker));
  return results;
}
