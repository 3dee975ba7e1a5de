import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { join, resolve } from "../src/main/quick-path.ts";

const part = fc.string({ unit: fc.constantFrom("/", ".", "a", "\n"), maxLength: 6 });

test("join and resolve give what Node's do", () =>
  fc.assert(
    fc.property(fc.array(part, { maxLength: 4 }), (parts) => {
      expect([join(...parts), resolve(...parts)]).toEqual([path.join(...parts), path.resolve(...parts)]);
    }),
    { numRuns: 20_000 },
  ));
