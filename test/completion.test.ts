import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { BIN, createProject } from "./support/project.ts";

test.for([
  ["se", ["setup", "secret", "sessions", "service"]],
  ["sessions e", ["export"]],
  ["daemon start --al", ["--allow-host"]],
  ["--thinking m", ["minimal", "medium", "max"]],
  ["completion ", ["bash", "zsh", "fish"]],
  ["--image ", []],
])("bash completes `snaffle %s`", ([line, expected]) => {
  const words = line.split(" ");
  const script = `snaffle() { node "$0" "$@"; }; eval "$(snaffle completion bash)"
    COMP_WORDS=(snaffle "$@") COMP_CWORD=$#; _snaffle; echo "\${COMPREPLY[@]}"`;
  const said = execFileSync("bash", ["-c", script, BIN, ...words], { env: createProject({ git: false }).env });
  expect(String(said).trim()).toBe(expected.join(" "));
});
