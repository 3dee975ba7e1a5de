import { expect, test } from "vitest";
import { checkPage, openWeb } from "./support.ts";

test("the page loads its parts", async () => {
  const { page, session } = await openWeb();
  await session({}, "review");
  await page.getByText("Review of").waitFor();
  await checkPage(page, "shell");
  expect(await page.title()).toBe("snaffle");
});
