// Against the real TypeScript server and pyright.
import { expect, test } from "vitest";
import { bash, edit, read, write } from "../support/project.ts";
import { errorsTold, lsp, projectWith, resultsOf } from "./support.ts";

const TYPESCRIPT = {
  "tsconfig.json": { compilerOptions: { strict: true, noEmit: true, types: [], lib: ["es5"] } },
  "app/[shop]/cart é.ts": `// A Cart has a total.
export interface Priced { total(): number }
export class Cart implements Priced {
  /** The sum to pay. */
  total(): number { const sum = 1; return sum; }
}
export const old: number = "wrong already";
`,
  "main.ts": `import { Cart } from "./app/[shop]/cart é";\r\n// total comes later\r\nconst 𝒳 = "😀", due = new Cart().total();\r\n`,
};
const CART = "app/[shop]/cart é.ts";

async function withServer(preset, files) {
  const project = projectWith(files);
  expect((await project.snaffle(["lsp", "add", preset])).stdout).toMatch(/^Added \w+ to \S+lsp\.json\.\n$/);
  return project;
}

test("TypeScript: each question is answered from a symbol's name", async () => {
  const project = await withServer("typescript", TYPESCRIPT);
  const run = await project.play([
    [
      lsp("symbols", CART),
      lsp("definition", "main.ts", "total"),
      lsp("references", CART, "Cart"),
      lsp("implementation", CART, "Priced"),
      lsp("hover", CART, "Cart.total"),
      lsp("symbols", CART, "Priced"),
      lsp("hover", CART, "absent"),
      lsp("symbols", "notes.md"),
    ],
  ]);
  const [symbols, definition, references, implementation, hover, search, absent, other] = resultsOf(run);
  expect(symbols).toBe(
    "interface Priced 2-2\n  method total 2-2\nclass Cart 3-6\n  method total 5-5\nvariable old 7-7",
  );
  expect(definition).toBe(`total at line 3:\n${CART}:5: total(): number { const sum = 1; return sum; }`);
  expect(references.match(/^.*ts:\d+/gm).sort()).toEqual([`${CART}:3`, "main.ts:1", "main.ts:3"]);
  expect(implementation).toContain(`${CART}:3: export class Cart`);
  expect(hover).toMatch(/^Cart.total at line 5:.*total\(\): number.*The sum to pay/s);
  expect(search).toBe(`${CART}:2: interface Priced`);
  expect(absent).toContain("absent is not written in");
  expect(other).toContain("No language server is set up");
});

test("TypeScript: an edit brings its new errors, in other files too, and never the old ones", async () => {
  const project = await withServer("typescript", TYPESCRIPT);
  const run = await project.play([
    [read("main.ts"), read(CART), lsp("hover", CART, "Cart")],
    edit(CART, "// A Cart", "\n\n// A Cart"),
    edit(CART, "  total(): number {", "  total(tax = 0, tip: number): number {"),
    "Done.",
  ]);
  expect(errorsTold(run).sort()).toEqual([
    expect.stringMatching(/^app.*:7: Property 'total' in type 'Cart' is not assignable/),
    "main.ts:3: Expected 2 arguments, but got 0.",
  ]);
});

test("TypeScript: files that commands change, add or remove are seen", async () => {
  const project = await withServer("typescript", TYPESCRIPT);
  const run = await project.play([
    lsp("references", CART, "Cart"),
    bash(`mv main.ts moved.ts && echo 'export const tip = 1;' > tip.ts && sed -i 1d app/*/cart*`),
    lsp("references", CART, "Cart"),
    write("new.ts", 'import { tip } from "./tip";\nexport const text: string = tip;\n'),
  ]);
  const found = resultsOf(run)[2].match(/^.*ts:\d+/gm);
  expect(found.sort()).toEqual([`${CART}:2`, "moved.ts:1", "moved.ts:3"]);
  expect(errorsTold(run)).toEqual(["new.ts:2: Type 'number' is not assignable to type 'string'."]);
});

test("TypeScript: a file that may not be read is left out of every answer", async () => {
  const project = await withServer("typescript", {
    ...TYPESCRIPT,
    "private/pin.ts": 'import { Cart } from "../app/[shop]/cart é";\nexport const pin = "4711", mine = new Cart();\n',
    "door.ts": 'import { pin } from "./private/pin";\nexport const size = pin.length;\n',
  });
  const asking = [lsp("references", CART, "Cart"), lsp("hover", "door.ts", "pin"), lsp("definition", "door.ts", "pin")];
  expect(resultsOf(await project.play([asking])).filter((text) => text.includes("4711"))).toHaveLength(3);
  const results = resultsOf(await project.play([asking], { args: ["--disallowedTools", "Read(private/**)"] }));
  expect(results[0]).toContain("main.ts:3");
  expect(results.join()).not.toMatch(/4711|private/);
});

test("pyright answers questions, and reports only the new error", async () => {
  const project = await withServer("python", {
    "shop.py":
      'old: int = "wrong already"\n\ndef total(price: int) -> int:\n    """The sum to pay."""\n    return price\n',
    "main.py": "from shop import total\n\ntotal(1)\n",
  });
  const run = await project.play([
    [lsp("symbols", "shop.py"), lsp("definition", "main.py", "total", 4), lsp("hover", "main.py", "total")],
    [lsp("references", "shop.py", "total"), read("shop.py")],
    edit("shop.py", "return price", "return cost"),
  ]);
  expect(resultsOf(run).slice(0, 4)).toEqual([
    "variable old 1-1\nfunction total 3-5",
    "total at line 3:\nshop.py:3: def total(price: int) -> int:",
    expect.stringContaining("The sum to pay."),
    expect.stringContaining("main.py:3: total(1)"),
  ]);
  expect(errorsTold(run)).toEqual(['shop.py:5: "cost" is not defined']);
});
