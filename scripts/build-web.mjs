// Bundles the web UI. Its files travel gzipped inside the executable, so an upgrade never changes them under a running daemon.
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { rolldown } from "rolldown";

/** A style sheet takes effect when the chunk that imports it loads. */
const styles = {
  name: "styles",
  load: {
    filter: { id: /\.css$/ },
    handler(id) {
      const css = JSON.stringify(readFileSync(id, "utf8").replace(/\n\s*/g, " "));
      const code = `import { adopt } from ${JSON.stringify(resolve("src/ui/web/kit/adopt.ts"))}; adopt(${css});`;
      return { code, moduleType: "js", moduleSideEffects: true };
    },
  },
};

/** Gives the ids of the modules that went in. */
export async function buildWeb() {
  const bundle = await rolldown({
    input: "src/ui/web/main.tsx",
    platform: "browser",
    plugins: [styles],
  });
  const { output } = await bundle.generate({
    minify: true,
    entryFileNames: "[name]-[hash].js",
    chunkFileNames: "[name]-[hash].js",
    codeSplitting: { groups: [{ name: "shell", tags: ["$initial"] }] },
  });
  const [entry] = output;
  const scripts = [
    ...entry.imports.map((name) => `<link rel="modulepreload" href="/assets/${name}" />`),
    `<script type="module" src="/assets/${entry.fileName}"></script>`,
  ];
  const page = {
    html: readFileSync("src/ui/web/index.html", "utf8").replace("<!-- scripts -->", scripts.join("")),
    scripts: Object.fromEntries(output.map(({ fileName, code }) => [fileName, gzipSync(code).toString("base64")])),
  };
  writeFileSync("src/servers/web/page.generated.json", JSON.stringify(page));
  return output.flatMap(({ moduleIds }) => moduleIds);
}
