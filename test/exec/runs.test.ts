// What plugins can ask of `exec.run`.
import { createServer } from "node:http";
import { PassThrough, Readable } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { createExec } from "../../src/exec/exec.ts";
import { openInProcess } from "../support/host.ts";
import { createProject, until } from "../support/project.ts";
import { listen } from "./support.ts";

async function open(enabled = true) {
  const project = createProject();
  let api;
  const plugin = { name: "probe", setup: (given) => void (api = given) };
  await openInProcess(project, await project.serve([]), [plugin], { settings: { sandbox: { enabled } } });
  function start(command, more = {}) {
    const run = { text: "" };
    const onOutput = (chunk) => (run.text += chunk);
    run.ended = api.exec
      .run({ command, cwd: project.workspace, onOutput, ...more })
      .then((result) => ({ ...run, ...result }));
    return run;
  }
  return { project, api, start, run: (command, more?) => start(command, more).ended };
}

test.each([true, false])("a command talks over its input, with errors apart (sandbox: %s)", async (enabled) => {
  const { start, run } = await open(enabled);
  const input = new PassThrough();
  let errors = "";
  const talk = start('cat /dev/stdin; true & wait; echo "$WORD" > /dev/stderr; exit 3', {
    input,
    env: { WORD: "it's" },
    onErrors: (chunk) => (errors += chunk),
  });
  input.write("one\n");
  await until(() => talk.text === "one\n");
  expect((await run("echo meanwhile")).text).toBe("meanwhile\n");
  input.end("two");
  expect(await talk.ended).toMatchObject({ text: "one\ntwo", exitCode: 3 });
  expect(errors).toBe("it's\n");
  expect((await run("true", { input: Readable.from([Buffer.alloc(2 ** 22)]) })).exitCode).toBe(0);
});

test("a read-only exec writes only to the temp folder, even when asked to leave the sandbox", async () => {
  const { project, api } = await open();
  const { places, env, secrets } = api;
  const parts = { places, env, secrets, settings: () => api.settings, blobFolder: api.session.blobs.folder, warn() {} };
  const exec = createExec({ ...parts, readOnly: true });
  onTestFinished(exec.close);
  let text = "";
  const command = 'touch a; rm "$(mktemp)" && echo temp';
  await exec.run({ command, cwd: project.workspace, unsandboxed: true, onOutput: (chunk) => (text += chunk) });
  expect(text).toMatch(/Read-only file system\ntemp\n$/);
  expect(exec.boundary.accessTo(project.path("a"))).toBe("read");
});

test("limits hold a run to its paths and hosts, and never widen the boundary", async () => {
  const { project, run } = await open();
  const names = ["in/a", "out/b", "other", "~/notes", "~/.ssh/id", "~/.snaffle/plugins/lamp/main"];
  for (const name of names) project.put(name, `${name}\n`);
  const serve = (text) => listen(createServer((_, response) => response.end(text)));
  const [listed, unlisted] = [await serve("listed\n"), await serve("unlisted\n")];
  const limits = {
    read: ["in", "~/.ssh", "~/.snaffle/plugins/lamp"].map(project.path),
    write: [project.path("out")],
    reaches: (_, port) => port === listed,
  };
  const { text, notes } = await run(
    `exec 2>/dev/null; cat ${names.map(project.path).join(" ")}; touch in/new out/new new
     touch "$TMPDIR/x" && echo temp; curl -s localhost:${listed} localhost:${unlisted}`,
    { limits },
  );
  expect(text).toBe("in/a\nout/b\n~/.snaffle/plugins/lamp/main\ntemp\nlisted\n");
  expect(["in/new", "out/new", "new"].filter(project.has)).toEqual(["out/new"]);
  expect(notes).toEqual([expect.stringContaining(`localhost:${unlisted} was refused`)]);
});

test("a limited run may write the workspace, but nothing of git's", async () => {
  const { project, run } = await open();
  await run("touch a .git/b; echo '#' >> .git/config", { limits: { reaches: () => false } });
  expect(["a", ".git/b"].filter(project.has)).toEqual(["a"]);
  expect(project.text(".git/config")).not.toContain("#");
});
