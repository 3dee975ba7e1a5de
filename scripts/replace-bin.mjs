// Fills bin/ so that the command starts wherever this is stopped: the chunks, then the launcher, and the old files go last.
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";

export function replaceBin({ "snaffle.js": launcher, ...others }) {
  function put(name, text, mode) {
    const draft = `bin/${name}.${process.pid}`;
    writeFileSync(draft, text, { mode });
    renameSync(draft, `bin/${name}`);
  }
  mkdirSync("bin", { recursive: true });
  for (const [name, text] of Object.entries(others)) put(name, text, 0o644);
  put("snaffle.js", launcher, 0o755);
  for (const name of readdirSync("bin"))
    if (name !== "snaffle.js" && !(name in others)) rmSync(`bin/${name}`, { recursive: true, force: true });
}
