// The tasks: laying one out, replaying its reference solution, and judging what was left.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { parse } from "smol-toml";

const FOLDER = join(import.meta.dirname, "tasks");
/** Where checks and solutions can be read. */
const HIDDEN = [FOLDER, join(FOLDER, "../results"), join(FOLDER, "../../.git")];
const CHECK_MS = 60_000;

export const TASKS = readdirSync(FOLDER).map((file) => ({
  name: basename(file, ".toml"),
  ...parse(readFileSync(join(FOLDER, file), "utf8")),
}));

export function put(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** The tag lets a check see what changed, even if the agent committed. */
export function layOut({ files }, workspace) {
  for (const [name, text] of Object.entries(files)) put(join(workspace, name), text);
  const script = "git init -q && git add . && git -c user.name=eval -c user.email= commit -qm Start && git tag start";
  execFileSync("sh", ["-c", script], { cwd: workspace, env: { PATH: process.env.PATH } });
}

/** The calls with which a model would apply the reference solution. */
export const referenceCalls = ({ solution }) =>
  solution.flatMap(({ command, file: file_path, old, new: text }) => {
    if (command) return { name: "bash", args: { command } };
    if (old === undefined) return { name: "write", args: { file_path, content: text } };
    return [
      { name: "read", args: { file_path } },
      { name: "edit", args: { file_path, old_string: old, new_string: text } },
    ];
  });

/** For a model's code, and for harnesses with no sandbox: only `root` can be written, and the checks cannot be read. */
export const confined = (root, command, { network = false } = {}) => [
  ..."bwrap --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --unshare-all --die-with-parent".split(" "),
  ...(network ? ["--share-net"] : []),
  ...HIDDEN.filter((path) => existsSync(`${path}/`)).flatMap((path) => ["--tmpfs", path]),
  "--bind",
  root,
  root,
  ...command,
];

export function passes({ check }, workspace) {
  const [program, ...args] = confined(workspace, ["sh", "-c", check]);
  const env = { PATH: process.env.PATH, HOME: process.env.HOME };
  const { status, error, stderr } = spawnSync(program, args, { cwd: workspace, env, timeout: CHECK_MS });
  if (error?.code === "ENOENT" || String(stderr).startsWith("bwrap:"))
    throw new Error(`The suite needs Linux with a working bubblewrap. ${error?.message ?? stderr}`);
  return status === 0;
}

/** A settings file that keeps snaffle's model from reading the checks. */
export const HIDE_CHECKS = `[sandbox]\nhidden = ${JSON.stringify(HIDDEN)}\n`;
