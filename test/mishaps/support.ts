// Small disks of a test's own. They are mounted in a private namespace, in which the project then runs the command.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { createProject } from "../support/project.ts";

export const canMount = spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "none", "/mnt"]).status === 0;

/** A project whose snaffle home and workspace are each a disk. */
export async function onSmallDisks() {
  const holder = spawn("unshare", ["-rm", "sh", "-c", "echo; exec cat"]);
  onTestFinished(() => void holder.kill());
  await once(holder.stdout, "data");
  const within = (argv, cwd = project.workspace) => [
    "nsenter",
    `--target=${holder.pid}`,
    "--user",
    "--mount",
    "--preserve-credentials",
    "env",
    `--chdir=${cwd}`,
    ...argv,
  ];
  const project = createProject({ git: false, within });
  const mount = (...args) => execFileSync("nsenter", within(["mount", ...args]).slice(1));

  function disk(folder, megabytes) {
    mkdirSync(folder, { recursive: true });
    mount("-t", "tmpfs", "-o", `size=${megabytes}m,mode=700`, "none", folder);
    const path = (name = "") => `/proc/${holder.pid}/root${folder}/${name}`;
    return {
      path,
      has: (name) => existsSync(path(name)),
      put: (name, text) => writeFileSync(path(name), text),
      add: (name, text) => appendFileSync(path(name), text),
      text: (name) => readFileSync(path(name), "utf8"),
      drafts: () => readdirSync(path(), { recursive: true }).filter((name) => /\.(tmp|new)$/.test(String(name))),
      fill: () => void spawnSync("dd", ["if=/dev/zero", `of=${path("filler")}`, "bs=1M", `count=${megabytes + 1}`]),
      free: () => rmSync(path("filler")),
      freeze: () => void mount("-o", "remount,bind,ro", folder),
      thaw: () => void mount("-o", "remount,bind,rw", folder),
    };
  }
  return { project, within, home: disk(project.home, 16), work: disk(project.workspace, 1) };
}
