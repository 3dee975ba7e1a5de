import { execFile, execFileSync } from "node:child_process";
import { cpSync, realpathSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { bash, BIN, createProject } from "../support/project.ts";
import { listen } from "./support.ts";

async function playThrough(project, [program, ...args], steps, options = {}) {
  const model = await project.serve(steps);
  const env = { ...project.env, ...model.env };
  const { code, stderr } = await new Promise((resolve) =>
    execFile(
      program,
      [...args, "-p", "Do the task."],
      { cwd: project.workspace, env, ...options },
      (error, _out, stderr) => resolve({ code: error?.code ?? 0, stderr }),
    ),
  );
  return { code, stderr, texts: steps.map((_, index) => model.result(index)?.text) };
}

const bwrap = realpathSync(execFileSync("sh", ["-c", "command -v bwrap"], { encoding: "utf8" }).trim());

test.for([
  ["bubblewrap is missing", ["--ro-bind", "/dev/null", bwrap], /bwrap is not installed.*apt install bubblewrap/],
  ["user namespaces are off", ["--unshare-user", "--disable-userns", "--cap-drop", "ALL"], /Allow user namespaces/],
])("where %s, snaffle says so once, and only reading runs unasked", async ([, machine, remedy]) => {
  const project = createProject();
  project.put("notes", "hello\n");
  const argv = [bwrap, "--dev-bind", "/", "/", ...machine, process.execPath, BIN];
  const { code, stderr, texts } = await playThrough(project, argv, [bash("cat notes"), bash("touch made")]);

  expect(stderr.match(/no sandbox here/g)).toHaveLength(1);
  expect(stderr).toMatch(remedy);
  expect([code, texts[0], project.has("made")]).toEqual([5, "hello", false]);
});

test("a descriptor that snaffle inherited does not lead out of the sandbox", async () => {
  const project = createProject();
  const argv = ["bash", "-c", 'exec "$@" 200>../outside', "bash", process.execPath, BIN, "--yolo"];
  const { texts } = await playThrough(project, argv, [bash("echo stray >&200")]);

  expect([texts[0], project.text("../outside")]).toEqual([expect.stringContaining("Bad file descriptor"), ""]);
});

// Anyone but root shows this with every other test.
test.runIf(process.getuid() === 0)("the sandbox works for a user who is not root", async () => {
  const project = createProject();
  const port = await listen(createServer((_request, response) => response.end("from outside")));
  const [node, bin] = [join(project.root, "node"), join(project.root, "bin")];
  cpSync(process.execPath, node);
  cpSync(dirname(BIN), bin, { recursive: true });
  project.put("~/.ssh/id", "private\n");
  project.put(
    "try.sh",
    "id -u; ls ~/.ssh; touch made ../stray 2>/dev/null; git config core.pager ./mine; git commit -qm work --allow-empty\n",
  );
  execFileSync("chown", ["-R", "65534:65534", project.root]);
  const steps = [bash("sh try.sh"), bash(`curl -s localhost:${port}`), bash("sleep 600", { timeout: 1000 })];
  const { texts } = await playThrough(project, [node, join(bin, "snaffle.js"), "--yolo"], steps, {
    uid: 65534,
    gid: 65534,
  });

  expect(texts).toEqual([
    expect.stringMatching(/^65534\n\[A change to core\.pager .* put back[^\n]*$/),
    "from outside",
    expect.stringMatching(/^Timed out/),
  ]);
  expect([project.has("made"), project.has("../stray")]).toEqual([true, false]);
});
