// The throwaway project: a bill splitter with two faults, of which the test at first shows only one.

export const SOURCE = "split.js";
export const CHECK = "node split.test.js";
export const LEFTOVER = "split.js.orig";

export const FILES = {
  ".snaffle/config.toml": `verify = "${CHECK}"\npermissions.ask = ["Bash(rm *)"]\n`,
  "package.json": '{ "type": "module" }\n',
  [SOURCE]: `/** Splits a bill, in cents, between people. */
export function split(cents, people) {
  const share = Math.round(cents / people);
  const shares = Array(people).fill(share);
  return shares;
}

export const dollars = (cents) => (cents / 100).toFixed(2);
`,
  [LEFTOVER]: "// Left by a merge.\n",
  "split.test.js": `import { split } from "./split.js";

function check(name, holds, got) {
  console.log(holds ? \`ok    \${name}\` : \`FAIL  \${name}: got \${got.join(" + ")}\`);
  if (!holds) process.exit(1);
}
const sum = (shares) => shares.reduce((a, b) => a + b);

check("900 between 3 is even", split(900, 3).every((share) => share === 300), split(900, 3));
check("200 between 3 overcharges nobody", sum(split(200, 3)) <= 200, split(200, 3));
check("100 between 3 loses no cent", sum(split(100, 3)) === 100, split(100, 3));
`,
};
