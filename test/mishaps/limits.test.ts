// Inputs past their limits. The files are holes, so they take no room.
import { once } from "node:events";
import { truncateSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Readable } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { runDaemon } from "../support/daemon.ts";
import { createProject } from "../support/project.ts";

const MB = 2 ** 20;

test.for([
  ["~/.snaffle/config.toml", 1, "config get theme"],
  [".claude/settings.json", 256, "config get theme"],
  ["a.snaffle", 256, "sessions import a.snaffle"],
  ["tasks.jsonl", 256, "batch tasks.jsonl"],
] as const)("%s is refused past %i MB", async ([name, megabytes, line]) => {
  const project = createProject();
  project.put(name, "");
  truncateSync(project.path(name), megabytes * MB + 1);
  const { code, stderr } = await project.snaffle(line.split(" "));
  expect(stderr).toContain(`is over ${megabytes} MB`);
  expect(code).toBe(2);
});

test("a message is refused past 16 MB, before it is logged", async () => {
  const project = createProject();
  const session = await (await runDaemon(project, (await project.serve([])).env)).session();
  await expect(session.run("a".repeat(16 * MB + 1))).rejects.toThrow("over 16 MB");
  expect(project.logs()).toEqual([]);
});

test("a reply that never ends is stopped, and not asked for again", async () => {
  const project = createProject();
  let requests = 0;
  const comment = Buffer.from(`: ${"a".repeat(MB / 16)}\n\n`);
  const server = createServer((_, response) => {
    requests++;
    new Readable({
      read() {
        this.push(comment);
      },
    }).pipe(response.writeHead(200, { "content-type": "text/event-stream" }));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const env = { SNAFFLE_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
  const { code, stderr } = await project.play([], { env });
  expect(stderr).toContain("went on past 256 MB");
  expect([code, requests]).toEqual([1, 1]);
});
