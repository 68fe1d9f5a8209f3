/** Answers a request that is for a model, or returns undefined for `fetch` to make it. */
export function serve(_request: object): Promise<object> | undefined {
  return undefined;
}
