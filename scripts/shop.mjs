// The project and the scripted work in the README's pictures.
import { bash, edit, read } from "../dist/testing.js";

export const FILES = {
  "cart.mjs": `export function total(items) {
  return items.reduce((sum, item) => sum + item.price, 0);
}
`,
  "check.mjs": `import { total } from "./cart.mjs";
const sum = total([{ price: 120, quantity: 2 }]);
console.log(\`two apples at 120: \${sum}\`);
process.exit(sum === 240 ? 0 : 1);
`,
};
export const TASK = "The cart's total is wrong. Fix it.";
export const STEPS = [
  [read("cart.mjs"), bash("node check.mjs")],
  edit("cart.mjs", "sum + item.price,", "sum + item.price * item.quantity,"),
  "`total` ignored each item's **quantity**. It now multiplies by it.",
];
