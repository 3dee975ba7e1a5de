// The executable. It loads the bundle's chunks through V8's code cache, which spares each start their compilation.
// The cache is only a help: snaffle runs the same without it, so its failures are passed over.
// Paths are joined by hand: quick-path.ts says why.
import { mkdirSync, openSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { Script } from "node:vm";
import { attempt } from "../base/attempt.ts";

/** The main chunk's file name, which holds a hash of the whole build. */
declare const MAIN_CHUNK: string;

const KEEP_OTHER_CACHES_MS = 7 * 86_400_000;
const PIN_AFTER_MS = 1000;
const argv = process.argv.slice(2);
const { SNAFFLE_HOME, HOME } = process.env;
// The cache is code, so it lives where no sandboxed command can write. It holds the functions that have run, so each kind of run has its own.
const home = SNAFFLE_HOME || (HOME && `${HOME}/.snaffle`);
const kind = argv.includes("-p") || argv.includes("--print") ? "print" : argv.length === 0 ? "terminal" : "other";
const caches = home && `${home}/cache/code`;
const cache = caches && `${caches}/${MAIN_CHUNK}-${process.version}-${kind}`;

const modules = new Map<string, { exports: unknown }>();
/** By the name of their cache file: the chunks that had none, and the caches made of them. */
const uncached = new Map<string, Script>();
const made = new Map<string, Buffer>();
let phase = "start";
const pinned = new Map<string, number>();

/** An upgrade removes the files under a running snaffle. Those that it holds open can still be read. */
function pinChunks(): void {
  for (const name of readdirSync(__dirname))
    if (!modules.has(name)) pinned.set(name, openSync(`${__dirname}/${name}`, "r"));
}

function load(specifier: string): unknown {
  if (!specifier.startsWith("./")) return require(specifier);
  const name = specifier.slice(2);
  const known = modules.get(name);
  if (known) return known.exports;

  const filename = `${__dirname}/${name}`;
  const cachedData = cache ? attempt(() => readFileSync(`${cache}/${name}.${phase}`)) : undefined;
  const script = new Script(readFileSync(pinned.get(name) ?? filename, "latin1"), { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) uncached.set(`${name}.${phase}`, script);
  const module = { exports: {} };
  modules.set(name, module);
  try {
    script.runInThisContext()(
      module.exports,
      Object.assign(load, { resolve: require.resolve }),
      module,
      filename,
      __dirname,
    );
  } catch (error) {
    modules.delete(name);
    throw error;
  }
  return module.exports;
}

function makeCaches(): void {
  for (const [name, script] of uncached) made.set(name, script.createCachedData());
  uncached.clear();
}

function saveCache(parent: string, folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const [name, bytes] of made) {
    const draft = `${folder}/${process.pid}.tmp`;
    try {
      writeFileSync(draft, bytes, { flush: true });
      renameSync(draft, `${folder}/${name}`);
    } finally {
      rmSync(draft, { force: true });
    }
  }
  for (const other of readdirSync(parent).map((name) => `${parent}/${name}`)) {
    if (Date.now() - statSync(other).mtimeMs > KEEP_OTHER_CACHES_MS) rmSync(other, { recursive: true });
  }
}

setTimeout(attempt, PIN_AFTER_MS, pinChunks).unref();
process.on("exit", (code) => {
  // A run that failed has not shown which functions matter.
  if (code === 0) makeCaches();
  if (code === 0 && caches && cache && made.size > 0) attempt(() => saveCache(caches, cache));
});
const { main, onTuning } = load(`./${MAIN_CHUNK}`) as typeof import("./main.ts");
onTuning.push(makeCaches, (change) => (phase = change));
void main(argv);
