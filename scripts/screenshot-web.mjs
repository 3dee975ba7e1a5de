// Makes docs/images/web.png: the built web UI at work, with a scripted model.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import sharp from "sharp";
import { scratch } from "../bench/scratch.mjs";
import { openSession } from "../dist/client.js";
import { bash, scriptedModel } from "../dist/testing.js";
import { FILES, STEPS, TASK } from "./shop.mjs";
import { withBrowser } from "./web-stage.mjs";

const place = scratch();
const workspace = join(place.root, "shop");
for (const [name, text] of Object.entries(FILES)) place.put(`shop/${name}`, text);
execFileSync("git", ["init", "-qb", "main"], { cwd: workspace });
const EARLIER = ["Explain the checkout", "List the slow tests"];
const model = await scriptedModel([...EARLIER.map(() => "Done."), ...STEPS, bash("git push origin main")]);
place.env.SNAFFLE_MODEL = "anthropic/scripted";

await withBrowser(place, model, async ({ url, connection, signIn }) => {
  async function run(task, settings) {
    const session = await openSession(connection, { workspace, attended: true, settings });
    await session.watch(0, () => {});
    await session.run(task);
    return session.opened.id;
  }
  for (const task of EARLIER) await run(task);
  const id = await run(TASK, { verify: "node check.mjs" });
  const page = await signIn({ viewport: { width: 1240, height: 960 }, deviceScaleFactor: 1.5, colorScheme: "dark" });
  await page.goto(`${url}/#/s/${id}`);
  await page.getByLabel("Message").fill("Push it.");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Allow once" }).click({ trial: true });
  await page.getByText("asks").waitFor();
  await sharp(await page.screenshot())
    .png({ palette: true })
    .toFile(join(import.meta.dirname, "../docs/images/web.png"));
});
