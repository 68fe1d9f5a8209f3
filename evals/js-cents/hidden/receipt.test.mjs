import assert from "node:assert/strict";
import { prices } from "./catalog.mjs";
import { format } from "./money.mjs";
import { receipt } from "./receipt.mjs";

assert.deepEqual(prices, { tea: 435, pot: 2999 });
assert.equal(format(105), "$1.05");
assert.equal(receipt(["tea"]), "Total: $8.85");
assert.equal(receipt(["pot", "pot"]), "Total: $61.98");
