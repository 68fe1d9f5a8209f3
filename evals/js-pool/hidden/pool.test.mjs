import assert from "node:assert/strict";
import { setImmediate as settle } from "node:timers/promises";
import { mapLimit } from "./pool.mjs";

const finish = [];
const all = mapLimit([0, 1, 2, 3], 2, (item) => new Promise((resolve) => (finish[item] = () => resolve(item * 10))));
await settle();
assert.equal(finish.length, 2);
for (const [item, started] of [[1, 3], [2, 4], [3, 4], [0, 4]]) {
  finish[item]();
  await settle();
  assert.equal(finish.length, started);
}
assert.deepEqual(await all, [0, 10, 20, 30]);
assert.deepEqual(await mapLimit([], 3, assert.fail), []);
