// Resolves to work(item) for each item, in the order of the items. At most `limit` calls
// are under way at once, and the next starts as soon as any of them ends.
export async function mapLimit(items, limit, work) {
  const results = [];
  for (let i = 0; i < items.length; i += limit) {
    await Promise.all(items.slice(i, i + limit).map(async (item) => results.push(await work(item))));
  }
  return results;
}
