import { execFileSync } from "node:child_process";
import { cpSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { runDaemon } from "./support/daemon.ts";
import { bash, call, createProject } from "./support/project.ts";

test(
  "the packed package is small, runs its main job and the web UI, and has a library with types",
  { timeout: 300_000 },
  async () => {
    const project = createProject();
    const [copy, app] = [join(project.root, "copy"), join(project.root, "app")];
    const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });
    // Packing runs the build, which must not disturb the one that other tests are using.
    for (const name of ["src", "scripts", "docs", "package.json", "tsconfig.json", "tsconfig.types.json"])
      cpSync(name, join(copy, name), { recursive: true });
    symlinkSync(resolve("node_modules"), join(copy, "node_modules"));
    const tarball = run(copy, "npm", "pack", "--silent").trim();
    project.put("../app/package.json", '{ "type": "module" }');
    run(app, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", join(copy, tarball));

    project.put("a.txt", "needle\n");
    const model = await project.serve([call("grep", { pattern: "needle" }), bash("echo made > b.txt")]);
    const bin = join(app, "node_modules/.bin/snaffle");
    const { code } = await project.snaffle(["-p", "Go."], { env: model.env, bin });
    expect([code, model.result(0).text, project.text("b.txt")]).toEqual([
      0,
      expect.stringContaining("a.txt"),
      "made\n",
    ]);

    // Half of pi's 171 MB.
    expect(Number.parseInt(run(app, "du", "-sm", "node_modules"))).toBeLessThanOrEqual(85);

    const { url } = await runDaemon({ ...project, start: (args, options) => project.start(args, { ...options, bin }) });
    const [, script] = /src="([^"]+)"/.exec(await (await fetch(url)).text());
    const served = await fetch(new URL(script, url));
    expect([served.status, served.headers.get("content-type")]).toEqual([200, "text/javascript"]);

    project.put(
      "../app/run.mjs",
      `import { runAgent } from "snaffle";
    import { read, scriptedModel } from "snaffle/testing";
    const model = await scriptedModel([read("b.txt"), "Seen."]);
    console.log((await runAgent({ prompt: "Look.", model })).result, model.result(0).text.trim());
    model.close();`,
    );
    expect(run(project.workspace, process.execPath, join(app, "run.mjs"))).toBe("Seen. made\n");

    project.put(
      "../app/use.ts",
      `import { defineTool, runAgent } from "snaffle";
    import { connect } from "snaffle/client";
    import { scriptedModel } from "snaffle/testing";
    const input = { type: "object", properties: { n: { type: "number" } }, required: ["n"] } as const;
    const tool = defineTool({ name: "t", description: "t", input, run: ({ n }) => n.toFixed() });
    // @ts-expect-error
    defineTool({ name: "t", description: "t", input, run: ({ n }) => n.trim() });
    const outcome: string = (await runAgent({ prompt: "Hi", model: await scriptedModel(["Hi"]), tools: [tool] })).outcome;
    // @ts-expect-error
    await (await connect()).call("session.status", { outcome });`,
    );
    const options = [
      "--noEmit",
      "--strict",
      "--module",
      "nodenext",
      "--types",
      "node",
      "--typeRoots",
      resolve("node_modules/@types"),
    ];
    expect(run(app, resolve("node_modules/.bin/tsc"), ...options, "use.ts")).toBe("");
  },
);
