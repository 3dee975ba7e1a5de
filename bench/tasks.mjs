// What the benchmarks of batches share: a repository, a task file, and a model that plays each task.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { call, scriptedModel } from "../dist/testing.js";
import { range, scratch, text } from "./scratch.mjs";

export const promptOf = (id) => `Do task-${id}.`;

/** The harnesses call their shell tools by different names. */
function shell({ tools }, command) {
  if (tools.includes("exec_command")) return call("exec_command", { cmd: command, login: false });
  return call(
    tools.find((name) => /^(bash|shell_command)$/i.test(name)),
    { command },
  );
}

/** Each task reads a file, appends its id to one, and then reads on, for `commands` shell commands in all. */
export async function taskBench({ files, commands, delayMs, onRequest = () => {} }) {
  const { root, env, put } = scratch();
  const workspace = join(root, "work");
  const git = (...args) => execFileSync("git", args, { cwd: workspace, env, encoding: "utf8", maxBuffer: Infinity });
  put(".gitconfig", "[user]\nname = bench\nemail = bench@example.com\n[gc]\nauto = 0\n");
  for (const index of range(files)) put(`work/src/${index % 40}/${index}.ts`, `// ${index}\n${text(2000)}`);
  git("init", "-qb", "main");
  git("add", "-A");
  git("commit", "-qm", "Start");
  git("gc", "-q");

  function reply(request) {
    const id = /Do task-(\d+)\./.exec(request.text)?.[1];
    // A harness may ask for more, such as a title.
    if (!id || request.tools.length === 0) return "Done.";
    onRequest(id, request);
    const step = request.blocks.filter(({ kind }) => kind === "result").length;
    if (step >= commands) return { text: "Done.", delayMs };
    return { calls: [shell(request, step === 1 ? `echo ${id} >> result.txt` : `cat src/${step}/${step}.ts`)], delayMs };
  }
  const model = await scriptedModel([], { otherwise: reply, forgetful: true });

  function writeTasks(name, count) {
    put(
      `${name}.jsonl`,
      range(count)
        .map((id) => `${JSON.stringify({ id, prompt: promptOf(id) })}\n`)
        .join(""),
    );
    return join(root, `${name}.jsonl`);
  }

  /** How many branches below `prefix` hold their own task's id, once. */
  function rightBranches(prefix) {
    const names = git("for-each-ref", "--format=%(refname)", `refs/heads/${prefix}`).split("\n").filter(Boolean);
    const input = names.map((name) => `${name}:result.txt ${name.split("/").at(-1)}\n`).join("");
    const shown = execFileSync("git", ["cat-file", "--batch=>%(rest)"], {
      cwd: workspace,
      env,
      input,
      encoding: "utf8",
    });
    return { branches: names.length, right: shown.match(/^>(\d+)\n\1\n\n/gm)?.length ?? 0 };
  }

  return { root, env, put, workspace, model, writeTasks, rightBranches };
}
