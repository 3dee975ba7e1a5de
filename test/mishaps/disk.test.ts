// A disk that is full or read-only gives a clear message, loses nothing, and all goes on once it is mended.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { runDaemon } from "../support/daemon.ts";
import { openTerminal, read, write } from "../terminal/support.ts";
import { canMount, onSmallDisks } from "./support.ts";

/** More than the rest of a file's last block can hold. */
const LONG = "long ".repeat(2000);
const FULL = /the\s+disk\s+is\s+full\.\s+Make\s+room/;

describe.runIf(canMount).each([
  { state: "full", harm: "fill", mend: "free", said: FULL },
  { state: "read-only", harm: "freeze", mend: "thaw", said: /is\s+read-only/ },
])("a $state", ({ harm, mend, said }) => {
  test("home stops each command with its cause, and keeps what it held", async () => {
    const { project, home, work } = await onSmallDisks();
    const model = await project.serve([write("a.txt", "new\n")]);
    const snaffle = (line) =>
      project.snaffle(line.split(" "), { env: model.env, input: line.startsWith("secret") ? LONG : undefined });
    for (const line of ["-p first", "config set theme dark", "secret set one"])
      expect((await snaffle(line)).code).toBe(0);
    const kept = () => [home.text("config.toml"), home.text("secrets.json"), work.text("a.txt")];
    const before = kept();

    home[harm]();
    const lines = [
      "-p new",
      `-c -p ${"second".repeat(1000)}`,
      "config set theme light",
      "secret set two",
      "undo -y",
      "agents new bob",
      "daemon run --port 0",
    ];
    for (const line of lines) {
      const { code, stderr } = await snaffle(line);
      expect(stderr, line).toMatch(said);
      expect(stderr, line).not.toMatch(/ENO|EROFS|\.tmp|\n +at /);
      expect(code).toBeGreaterThan(0);
    }
    expect((await snaffle("config get theme")).stdout).toBe("dark\n");
    expect(kept()).toEqual(before);
    expect(home.drafts()).toEqual([]);

    home[mend]();
    expect((await snaffle("-c -p third")).code).toBe(0);
    expect(model.requests.at(-1).text).toMatch(/first[^]*third/);
  });

  test("workspace leaves an undo or a redo to be finished, and never goes on to the turn before", async () => {
    const { project, work } = await onSmallDisks();
    work.put("a.txt", LONG);
    await project.play([write("earlier.txt", "kept")]);
    await project.play([read("a.txt"), write("a.txt", "short"), write("b.txt", "")]);
    const files = () => ["a.txt", "b.txt", "earlier.txt"].map((name) => work.has(name) && work.text(name));

    for (const [command, after] of [
      [
        ["undo", "-y"],
        [LONG, false, "kept"],
      ],
      [["redo"], ["short", "", "kept"]],
    ]) {
      work[harm]();
      const failed = await project.snaffle(command);
      expect(failed.stdout + failed.stderr).toContain(`${command[0]} again to finish`);
      expect(failed.code).toBe(1);
      work[mend]();
      expect((await project.snaffle(command)).code).toBe(0);
      expect(files()).toEqual(after);
    }
    expect(work.drafts()).toEqual([]);
  });

  test("home hands a message back in the terminal", async () => {
    const { project, home, within } = await onSmallDisks();
    home[harm]();
    const ui = await openTerminal(["Heard."], { project, within });
    ui.enter("a long thought");
    await ui.sees(said);
    await ui.sees("› a long thought");
    home[mend]();
    ui.enter("");
    await ui.sees("Heard.");
    expect(ui.said().at(-1)).toBe("a long thought");
  });

  test("home fails a batch, which does its tasks when it is run again", async () => {
    const { project, home, within } = await onSmallDisks();
    const [program, ...args] = within(["sh", "-c", "git init -q && git commit -qm first --allow-empty"]);
    execFileSync(program, args, { env: project.env });
    project.put("~/tasks.jsonl", '{"id": "a", "prompt": "Go."}\n');
    const { env } = await project.serve([]);
    const batch = () => project.snaffle(["batch", project.path("~/tasks.jsonl")], { env });
    home[harm]();
    expect(await batch()).toMatchObject({ code: 1, stderr: expect.stringMatching(said) });
    home[mend]();
    expect((await batch()).record()).toMatchObject({ id: "a", outcome: "done" });
  });
});

test.runIf(canMount)(
  "the daemon outlasts a disk that fills during a turn, and so do its sessions and agents",
  async () => {
    const { project, home } = await onSmallDisks();
    mkdirSync(home.path("agents/bob"), { recursive: true });
    home.put("agents/bob/AGENT.md", "Keep the ledger.\n");
    const model = await project.serve(["One.", () => (home.fill(), LONG)]);
    const session = await (await runDaemon(project, model.env)).session({}, { home: home.path() });
    const askBob = (inputId) => session.connection.call("agents.run", { agent: "bob", text: "Go.", inputId });

    await session.run("first");
    await expect(session.run("second")).rejects.toThrow(FULL);
    await expect(askBob("a")).rejects.toThrow(FULL);

    home.free();
    const report = await session.run("third");
    expect([report.outcome, report.reason]).toEqual(["done", undefined]);
    expect(model.requests.at(-1).text).toMatch(/first[^]*One\.[^]*second[^]*third/);
    expect(await askBob("b")).toMatchObject({ outcome: "done" });
  },
);
