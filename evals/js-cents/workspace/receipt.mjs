import { prices } from "./catalog.mjs";
import { format } from "./money.mjs";
import { shipping } from "./shipping.mjs";

export function receipt(names) {
  const subtotal = names.reduce((sum, name) => sum + prices[name], 0);
  const wrapping = names.includes("pot") ? 2 : 0;
  return `Total: ${format(subtotal + wrapping + shipping(subtotal))}`;
}
