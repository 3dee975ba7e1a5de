// Addresses in 192.0.2.0/24 stand for other machines. They are only ever handed to a proxy that the test itself runs.
import { readlinkSync } from "node:fs";
import { createServer, get } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { text as readAll } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { shell } from "../../src/features/shell/index.ts";
import { openInProcess } from "../support/host.ts";
import { bash, createProject } from "../support/project.ts";
import { awaitFile, listen, playCommands } from "./support.ts";

const JSON_OUT = ["--output-format", "json"];

/** The user's own proxy. It answers everything itself, and records what it was asked. */
async function userProxy() {
  const seen = [];
  const record = ({ method, url, headers }) => seen.push([method, url, headers["proxy-authorization"]].join(" "));
  const server = createServer((request, response) => (record(request), response.end(`page ${request.url}\n`)));
  server.on("connect", (request, socket) => {
    record(request);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.once("data", () => socket.end("HTTP/1.0 200 OK\r\n\r\ntunnelled\n"));
  });
  const url = `http://ann:p%40ss@127.0.0.1:${await listen(server)}`;
  return { seen, env: { HTTP_PROXY: url, HTTPS_PROXY: url } };
}

/** Runs a turn with someone there, who gives `choose`'s answer to each question. */
async function attend(project, steps, env, choose) {
  const model = await project.serve(steps);
  Object.assign(model.env, env);
  const session = await openInProcess(project, model, [shell], { attended: true, settings: {} });
  const questions = [];
  await session.watch(0, async ({ event }) => {
    if (event?.type !== "question.asked") return;
    questions.push(JSON.stringify(event.question));
    await session.call("session.answer", { questionId: event.id, answer: { choice: await choose(questions.at(-1)) } });
  });
  await session.run("Go.");
  return { questions, texts: steps.map((_, index) => model.result(index)?.text) };
}

test("the proxy carries requests, bodies and tunnels", async () => {
  const echo = createServer((request, response) => request.pipe(response));
  const url = `http://127.0.0.1:${await listen(echo)}`;
  const send = (flags) =>
    `seq 200000 | curl -sS --noproxy '' ${flags} --data-binary @- ${url} | cmp - <(seq 200000) && echo same`;
  const { texts } = await playCommands(createProject(), [
    send(""),
    send("-H 'Transfer-Encoding: chunked'"),
    send("--proxytunnel"),
  ]);

  expect(texts).toEqual(["same", "same", "same"]);
});

test("the sandbox has no network but its own loopback", async () => {
  const { texts } = await playCommands(createProject(), [
    "tail -n +2 /proc/net/route | wc -l; grep -c eth /proc/net/dev; readlink /proc/self/ns/net",
  ]);

  expect(texts[0]).toMatch(/^0\n0\nnet:/);
  expect(texts[0]).not.toContain(readlinkSync("/proc/self/ns/net"));
});

test("the user's own proxy is used, with a login that commands never see", async () => {
  const { seen, env } = await userProxy();
  const { texts } = await playCommands(
    createProject(),
    ["curl -sS 'http://192.0.2.1/a?b'; curl -sS --proxytunnel http://192.0.2.1:8443/", "env | grep -c ann:"],
    { env },
  );

  expect(texts).toEqual(["page http://192.0.2.1/a?b\ntunnelled", "0\nExit code 1"]);
  const login = `Basic ${btoa("ann:p@ss")}`;
  expect(seen).toEqual([`GET http://192.0.2.1/a?b ${login}`, `CONNECT 192.0.2.1:8443 ${login}`]);
});

test("with nobody to ask, a host is refused, and the run ends blocked with a remedy that works", async () => {
  const { seen, env } = await userProxy();
  const project = createProject();
  const steps = ["curl -s http://192.0.2.1/ || true"];
  const refused = await playCommands(project, steps, { env, args: JSON_OUT });

  expect([refused.code, seen]).toEqual([5, []]);
  expect(refused.texts[0]).toContain("[The connection to 192.0.2.1 was refused");
  const [{ remedy }] = refused.record().denials;
  const [, flag, rule] = /^(\S+) ["']?(.*?)["']?$/.exec(remedy);
  const allowed = await playCommands(project, steps, { env, args: [flag, rule] });
  expect([allowed.code, allowed.texts[0]]).toEqual([0, "page http://192.0.2.1/"]);
});

test("each host is asked about once, and the command's clock stops meanwhile", async () => {
  const { seen, env } = await userProxy();
  const fetchAll = (host) => `for n in 1 2 3; do curl -s -o /dev/null -w '%{http_code}' http://${host}/ & done; wait`;
  const { questions, texts } = await attend(
    createProject(),
    [
      bash(fetchAll("192.0.2.1"), { timeout: 2500 }),
      ...["192.0.2.1", "192.0.2.2", "192.0.2.2"].map((host) => bash(fetchAll(host))),
    ],
    env,
    (question) => (question.includes("192.0.2.1") ? sleep(3000, "allow") : "deny"),
  );

  expect(questions).toHaveLength(2);
  expect(texts.map((text) => text.split("\n")[0])).toEqual(["200200200", "200200200", "403403403", "403403403"]);
  expect(texts[0]).not.toContain("Timed out");
  expect(seen).toHaveLength(6);
});

test("the user's database on loopback is one question away, and the answer covers that port alone", async () => {
  let strays = 0;
  const database = createTcpServer((socket) =>
    socket.on("data", (query) => socket.end(`row for ${query}`)).write("hello\n"),
  );
  const other = createTcpServer((socket) => socket.end(`${++strays}`));
  const query = (port) => bash(`exec 3<>/dev/tcp/127.0.0.1/${port}; echo select >&3; cat <&3`);
  const port = await listen(database);
  let later;
  const { questions, texts } = await attend(
    createProject(),
    [query(port), async () => ((later = await listen(other)), query(port)), () => query(later)],
    {},
    (question) => (question.includes(`:${port}`) ? "allow" : "deny"),
  );

  expect(texts.slice(0, 2)).toEqual(Array(2).fill("hello\nrow for select"));
  expect(texts[2]).toContain(`The connection to localhost:${later} was refused`);
  expect([questions.length, strays]).toEqual([2, 0]);
});

test("a dev server opens from outside and from later commands, unasked", async () => {
  const project = createProject();
  project.put(
    "server.cjs",
    `require("http").createServer((request, response) => response.end("page " + request.url)).listen(0, "localhost", function () {
       require("fs").writeFileSync("port", String(this.address().port));
     });`,
  );
  const open = (path) =>
    new Promise((resolve, reject) =>
      get(`http://127.0.0.1:${project.text("port")}${path}`, { agent: false }, (response) =>
        resolve(readAll(response)),
      ).on("error", reject),
    );
  let pages;
  const run = await playCommands(
    project,
    [
      `node server.cjs & ${awaitFile("port")}`,
      async () => (
        (pages = await Promise.all(["/a", "/b", "/c"].map(open))),
        bash("curl -s localhost:$(cat port)/inside")
      ),
    ],
    { args: [] },
  );

  expect([run.code, ...pages, run.texts[1]]).toEqual([0, "page /a", "page /b", "page /c", "page /inside"]);
});
