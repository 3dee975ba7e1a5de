import { expect, test } from "vitest";
import { runDaemon } from "../support/daemon.ts";
import { bash, createProject, until } from "../support/project.ts";

test("a close is told to the other clients only, and a cursor past the log is refused", async () => {
  const project = createProject();
  const daemon = await runDaemon(project, (await project.serve([])).env);
  const first = await daemon.session();
  await first.run("Hello");
  const second = await daemon.session({ resume: first.id });
  await expect(second.call("session.subscribe", { after: 9999 })).rejects.toThrow("last event");
  const failures = [];
  for (const [name, { connection }] of Object.entries({ first, second }))
    connection.listen(({ failure }) => failure && failures.push(`${name}: ${failure}`));
  await first.call("session.close", {});

  await until(() => failures.length > 0);
  expect(failures).toEqual(["second: Another client closed this session."]);
});

test.for([
  ["strict", "strict"],
  ["yolo", "ask"],
])("a %s session that left memory is opened again as %s, with its rules", async ([permission, later]) => {
  const project = createProject();
  const { env } = await project.serve(["Hello.", bash("touch a")]);
  const daemon = await runDaemon(project, env);
  const first = await daemon.session({ settings: { permission, permissions: { deny: ["Bash(touch:*)"] } } });
  await first.run("Hello");
  daemon.run.child.kill("SIGTERM");
  await daemon.run.ended;
  const again = await (await runDaemon(project, env)).session({ resume: first.id });

  expect([again.opened.permission, (await again.run("Go")).outcome]).toEqual([later, "blocked"]);
});
