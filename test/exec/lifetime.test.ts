import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { openInProcess } from "../support/host.ts";
import { bash, createProject, until } from "../support/project.ts";
import { awaitFile, playCommands, processesOf, YOLO } from "./support.ts";

const sleepers = (project) => processesOf(project).filter((line) => line.startsWith("sleep 6"));
/** A plain child, one in its own session, one that is orphaned too, and one that ignores SIGTERM and has no job variable. */
const TREE = `sleep 601 & setsid sleep 602 & (setsid sleep 603 &); (trap '' TERM; env -u SNAFFLE_JOB sleep 604 &); sleep 605`;

describe.for([
  ["in the sandbox", {}],
  ["outside the sandbox", { unsandboxed: true }],
])("%s", ([, where]) => {
  test("a background process does not hold up its call, may go on writing, and ends with the run", async () => {
    const project = createProject();
    const { texts, code } = await playCommands(project, [
      bash(`(${awaitFile("go")}; seq 100000 && echo yes > wrote; sleep 600) & setsid sleep 600 & echo launched`, where),
      `echo yes > go; ${awaitFile("wrote")}; echo only this`,
    ]);

    expect([code, ...texts]).toEqual([0, "launched", "only this"]);
    expect(processesOf(project)).toEqual([]);
  });

  test("with --bare, a timeout ends the command's whole tree, and spares an earlier command's", async () => {
    const project = createProject();
    let left;
    await playCommands(
      project,
      [
        bash("sleep 666 &", where),
        bash(TREE, { ...where, timeout: 1000 }),
        () => ((left = sleepers(project)), "Done."),
      ],
      { args: [...YOLO, "--bare"] },
    );

    expect(left).toEqual(["sleep 666"]);
  });

  test.for(["SIGINT", "SIGKILL"])("nothing is left after %s", async (signal) => {
    const project = createProject();
    const run = await project.begin([bash("sleep 600 &", where), bash("sleep 601 & sleep 602", where)], { args: YOLO });
    await until(() => sleepers(project).length === 3);
    run.child.kill(signal);
    await run.ended;

    await expect.poll(() => processesOf(project), { timeout: 10_000 }).toEqual([]);
  });
});

test("nothing is left when snaffle is killed while the sandbox starts", async () => {
  const project = createProject();
  for (const delay of [0, 4, 8, 12, 16, 20, 26, 34, 50]) {
    const run = await project.begin([
      async () => {
        await sleep(delay);
        run.child.kill("SIGKILL");
        return bash("sleep 600");
      },
    ]);
    expect((await run.ended).code).toBe("SIGKILL");
  }

  await expect.poll(() => processesOf(project), { timeout: 10_000 }).toEqual([]);
});

test("a process that an earlier command started can be stopped by its id", async () => {
  const { texts } = await playCommands(createProject(), [
    "sleep 600 & echo $! > pid",
    "kill $(cat pid); while kill -0 $(cat pid) 2>/dev/null; do sleep 0.02; done; echo gone",
  ]);

  expect(texts[1]).toBe("gone");
});

test("a command that ends its own shell or closes its output harms no later one", async () => {
  const { texts } = await playCommands(createProject(), [
    "sleep 666 & echo $! > pid",
    "trap 'kill 0' EXIT; sleep 600 &",
    "exec >&- 2>&-; sleep 0.1; exit 7",
    "kill -9 $$",
    "kill -0 $(cat pid) && echo fine",
  ]);

  expect(texts.slice(1)).toEqual(["Exit code 143", "Exit code 7", "Exit code 137", "fine"]);
});

test("commands can overlap, and tighter settings end what ran under the old ones", async () => {
  const project = createProject();
  project.put("diary", "private");
  let api;
  const lender = { name: "lender", setup: (lent) => void (api = lent) };
  await openInProcess(project, await project.serve([]), [lender], { settings: {} });
  async function run(command) {
    let output = "";
    const { notes } = await api.exec.run({ command, cwd: project.workspace, onOutput: (chunk) => (output += chunk) });
    return output + notes.join();
  }

  const overlapping = [`echo 1 > a; ${awaitFile("b")}; cat b`, `${awaitFile("a")}; echo 2 > b; cat a`];
  expect(await Promise.all(overlapping.map(run))).toEqual(["2\n", "1\n"]);
  expect(await run("sleep 600 & cat diary")).toBe("private");
  project.put("~/.snaffle/config.toml", `[sandbox]\nhidden = ["${project.path("diary")}"]\n`);
  await api.reloadSettings();
  expect(await run("cat diary")).toMatch(/^The sandbox was started anew/);
  await expect.poll(() => sleepers(project)).toEqual([]);
});

test("losing the waiting shell, or the whole sandbox, costs only a restart", async () => {
  const project = createProject();
  const childrenOf = (pid) => project.text(`/proc/${pid}/task/${pid}/children`).split(" ").filter(Boolean);
  const named = (name, pid) =>
    childrenOf(pid).find(
      (child) => project.has(`/proc/${child}`) && project.text(`/proc/${child}/comm`) === `${name}\n`,
    );
  const supervisor = () => named("sh", named("bwrap", run.child.pid));
  const run = await project.begin(
    [
      bash("true"),
      async () => {
        await until(() => named("bash", supervisor()));
        const waiting = named("bash", supervisor());
        process.kill(Number(waiting), "SIGKILL");
        await until(() => !project.has(`/proc/${waiting}`));
        return bash("echo second");
      },
      bash("echo begun > begun; sleep 600"),
      bash("echo fourth"),
    ],
    { args: YOLO },
  );
  await until(() => project.has("begun"));
  process.kill(Number(supervisor()), "SIGKILL");

  expect((await run.ended).code).toBe(0);
  expect([1, 2, 3].map((index) => run.result(index).text)).toEqual([
    "second",
    expect.stringMatching(/started anew.*\nExit code 137$/),
    "fourth",
  ]);
});

test.for([false, true])("commands in quick succession all run (unsandboxed: %s)", async (unsandboxed) => {
  const numbers = Array.from({ length: 80 }, (_, index) => String(index));
  const { texts } = await playCommands(
    createProject(),
    numbers.map((number) => bash(`echo ${number}`, { unsandboxed })),
  );

  expect(texts).toEqual(numbers);
});
