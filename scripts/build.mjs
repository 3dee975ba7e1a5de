// Builds the executable in bin/ and the library in dist/.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { rolldown } from "rolldown";
import { buildWeb } from "./build-web.mjs";
import { writeCatalogue } from "./catalogue.mjs";
import { stageOf } from "./chunks.mjs";
import { licencesOf } from "./licences.mjs";
import { lightenPiTui } from "./lighten-pi-tui.mjs";
import { replaceBin } from "./replace-bin.mjs";
import { routeDiscord } from "./route-discord.mjs";

process.chdir(join(import.meta.dirname, ".."));
const manifest = JSON.parse(readFileSync("package.json", "utf8"));
/** Packages with binaries of their own are installed. All others are bundled; TypeBox is installed too, but only for the library's types. */
const installed = Object.keys(manifest.dependencies).filter((name) => name !== "typebox");
/** Discord's library imports zlib-sync only for a compression that is not used. */
const external = [...installed, "zlib-sync"];

const bundle = (input, options) => rolldown({ input, external, platform: "node", ...options });
const escapeNonAscii = (code) =>
  code.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

const quickPath = {
  name: "quick-path",
  resolveId: (id, importer) =>
    id === "node:path" && !importer.includes("node_modules") ? resolve("src/main/quick-path.ts") : null,
};

async function buildExecutable(webModules) {
  const { output } = await (
    await bundle(
      { main: "src/main/main.ts" },
      {
        plugins: [lightenPiTui, quickPath, routeDiscord],
        checks: { emptyImportMeta: false, ineffectiveDynamicImport: false },
        preserveEntrySignatures: "allow-extension",
      },
    )
  ).generate({
    format: "cjs",
    minify: true,
    codeSplitting: { includeDependenciesRecursively: false, groups: [{ name: stageOf(), debugName: "stages" }] },
    dynamicImportInCjs: false,
    entryFileNames: "[name]-[hash].js",
    chunkFileNames: "[name]-[hash].js",
  });
  const launcher = await bundle("src/main/bin.ts", {
    transform: { define: { MAIN_CHUNK: JSON.stringify(output[0].fileName) } },
  });
  // bin.ts compiles each chunk as one function. In ASCII, its source takes a byte a character and needs no decoding.
  const wrap = (code) => `(function(exports,require,module,__filename,__dirname){${escapeNonAscii(code)}\n})`;
  replaceBin({
    ...Object.fromEntries(output.map(({ fileName, code }) => [fileName, wrap(code)])),
    "LICENSES.txt": licencesOf([...webModules, ...output.flatMap(({ moduleIds }) => moduleIds)]),
    // Node starts CommonJS several milliseconds sooner than a module.
    "package.json": '{ "type": "commonjs" }\n',
    "snaffle.js": (await launcher.generate({ format: "cjs", banner: "#!/usr/bin/env node" })).output[0].code,
  });
}

/** A thread starts from text, so that it needs no file beside the bundle. */
async function buildCodeWorker() {
  const worker = await bundle("src/features/code/worker.ts");
  const { output } = await worker.generate({ format: "cjs", minify: true, codeSplitting: false });
  writeFileSync("src/features/code/worker.generated.json", JSON.stringify(output[0].code));
}

async function buildLibrary() {
  const entries = {
    index: "src/main/library/index.ts",
    client: "src/main/library/client.ts",
    testing: "src/testing/index.ts",
  };
  await (await bundle(entries)).write({ dir: "dist", format: "esm", chunkFileNames: "chunks/[name]-[hash].js" });
}

rmSync("dist", { recursive: true, force: true });
await writeCatalogue();
await buildCodeWorker();
const [webModules] = await Promise.all([buildWeb(), buildLibrary()]);
await buildExecutable(webModules);
