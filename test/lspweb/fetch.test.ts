import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { toMarkdown } from "../../src/features/web/markdown.ts";
import { listening } from "../providers/servers.ts";
import { call, createProject } from "../support/project.ts";
import { resultsOf } from "./support.ts";

/** Each path has `[body, headers, status]`. */
async function site(pages, create = createServer) {
  const seen = [];
  const server = create((request, response) => {
    seen.push(request.url);
    const [body, headers, status = 200] = pages[request.url] ?? ["No such page", {}, 404];
    response.writeHead(status, headers).end(body);
  });
  const port = await listening(server);
  return { port, seen, url: `http://127.0.0.1:${port}` };
}
const typed = (type, more = {}) => ({ "content-type": type, ...more });
const redirect = (location) => ["", { location }, 302];

async function fetchAll(urls, { project = createProject({ git: false }), args = ["--yolo"], env = {} } = {}) {
  const calls = urls.map((url) => call("web_fetch", typeof url === "string" ? { url } : url));
  const run = await project.play([calls], { args, env });
  return Object.assign(run, { texts: resultsOf(run) });
}

test("a page comes as Markdown, and nothing that it names is loaded", async () => {
  const html = `<!doctype html><title>Guide</title><link rel=stylesheet href=/a.css><script src=/a.js>run()</script>
    <nav><a href=/>Home</a></nav><main><h2>Set up<a href=#s>¶</a></h2><p>Call max_size, or see <a href=../api>the API</a>.
    <img src=/a.png alt=Chart><iframe src=/frame></iframe><pre class=language-js>if (a &lt; b)<br>  go()</pre>
    <table><tr><th>Key<th>Use<tr><td>a|b<td>One</table></main><footer>Legal</footer>`;
  const { url, seen } = await site({ "/docs/guide/": [html, typed("text/html")] });
  const { texts } = await fetchAll([`${url}/docs/guide/`, { url: `${url}/docs/guide/`, raw: true }]);
  expect(texts).toEqual([
    `# Guide\n\n## Set up\n\nCall max_size, or see [the API](${url}/docs/api). [Chart](${url}/a.png)\n\n` +
      "```js\nif (a < b)\n  go()\n```\n\n| Key | Use |\n|-|-|\n| a\\|b | One |",
    html,
  ]);
  expect(seen).toEqual(["/docs/guide/", "/docs/guide/"]);
});

test.for([
  ["<p>No <b>body</b> tag", "No **body** tag"],
  ["", "The page has no text. It may need JavaScript, which is not run."],
  ['<base href="/v2/"><a href="x">x</a> <a href="javascript:x()">y</a>', "[x](https://site.test/v2/x) y"],
  ["<pre>```\na\n```</pre>", "````\n```\na\n```\n````"],
  ["<pre><code>a</code><code>b</code><button>copy</button></pre>", "```\na\nb\n```"],
  ["<main></main><p>Beside it", "Beside it"],
])("%j becomes %j", ([html, markdown]) => {
  expect(toMarkdown(html, new URL("https://site.test/a/b"))).toBe(markdown);
});

test("text and JSON come as they are, in any charset and compression", async () => {
  const json = '{"tag": "<meta charset=koi8-r>", "word": "naïve"}';
  const japanese = Buffer.concat([Buffer.from("<meta charset=shift_jis><p>"), Buffer.from("93fa967b", "hex")]);
  const pages = {
    "/json": [gzipSync(json), typed("application/json", { "content-encoding": "gzip" })],
    "/text": [brotliCompressSync("a  <b>\n\tc"), typed("text/plain", { "content-encoding": "br" })],
    "/latin": [Buffer.from("8020e9", "hex"), typed('text/plain; charset="ISO-8859-1"')],
    "/wide": [Buffer.from("\ufeffwide", "utf16le"), typed("text/plain")],
    "/meta": [japanese, typed("text/html")],
  };
  const { url } = await site(pages);
  const { texts } = await fetchAll(Object.keys(pages).map((path) => url + path));
  expect(texts).toEqual([json, "a  <b>\n\tc", "€ é", "wide", "日本"]);
});

test("what is long or binary is saved, and what is too large, missing or no URL is an error", async () => {
  const long = Array.from({ length: 9000 }, (_, line) => `line ${line + 1}`).join("\n");
  const picture = Buffer.from("89504e470d0a1a0a0000", "hex");
  const { url } = await site({
    "/long": [long, typed("text/plain")],
    "/picture": [picture, typed("image/png")],
    "/huge": [gzipSync(Buffer.alloc(11 * 2 ** 20, "a")), typed("text/plain", { "content-encoding": "gzip" })],
    "/loop": redirect("/loop"),
    "/away": redirect("ftp://127.0.0.1/"),
  });
  const paths = ["/long", "/picture", "/huge", "/loop", "/away", "/gone"];
  const { texts } = await fetchAll([...paths.map((path) => url + path), "a.txt"]);
  const [, shown, line, path] = /line (\d+)[^[]{0,9}\n\[.* from line (\d+)\. .*: (\S+)\]$/.exec(texts[0]);
  expect(Number(line) - Number(shown)).toBeLessThan(2);
  expect(readFileSync(path, "utf8")).toBe(long);
  expect(readFileSync(/\S+\.png$/.exec(texts[1])[0])).toEqual(picture);
  expect(texts.slice(2)).toEqual([
    expect.stringContaining("over 10 MB"),
    expect.stringContaining("more than 10 times"),
    expect.stringContaining('The redirect to "ftp://127.0.0.1/" is not an http'),
    `[HTTP 404 from ${url}/gone]\nNo such page`,
    expect.stringContaining("is not an http"),
  ]);
});

test("a new host needs leave, and so does each host that a redirect leads to", async () => {
  const second = await site({ "/end": ["Arrived", typed("text/plain")] });
  const first = await site({ "/start": redirect("/next"), "/next": redirect(`${second.url}/end`) });
  const allowing = (...sites) => sites.flatMap(({ port }) => ["--allowedTools", `WebFetch(domain:localhost:${port})`]);

  expect((await fetchAll([`${first.url}/start`], { args: [] })).code).toBe(5);
  expect(first.seen).toEqual([]);

  const halfway = await fetchAll([`${first.url}/start`], { args: allowing(first) });
  expect([halfway.code, first.seen, second.seen]).toEqual([5, ["/start", "/next"], []]);
  expect(halfway.texts[0]).toContain(`Refused ${second.url}/end (a redirect from 127.0.0.1)`);

  const whole = await fetchAll([`${first.url}/start`], { args: allowing(first, second) });
  expect(whole.texts).toEqual([`[HTTP 200 from ${second.url}/end]\nArrived`]);
});

test("a private authority is trusted once the settings name it, and the error says so until then", async () => {
  const project = createProject({ git: false });
  const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test -addext subjectAltName=DNS:localhost -keyout key.pem -out ca.pem`;
  execFileSync("openssl", args.split(" "), { cwd: project.userHome, stdio: "pipe" });
  const keys = { key: project.text("~/key.pem"), cert: project.text("~/ca.pem") };
  const { port } = await site({ "/": ["Inside", {}] }, (handler) => createTlsServer(keys, handler));
  const urls = [`https://localhost:${port}/`];
  expect((await fetchAll(urls, { project })).texts[0]).toMatch(/failed: self.signed certificate.*ca_file/);
  project.put("~/.snaffle/config.toml", 'ca_file = "~/ca.pem"');
  expect((await fetchAll(urls, { project })).texts).toEqual(["Inside"]);
});

test("it goes through the user's proxy", async () => {
  const direct = await site({});
  // The usual names for this machine are never sent to a proxy.
  const url = `http://[::ffff:7f00:1]:${direct.port}/page`;
  const proxy = await site({ [url]: ["By proxy", {}] });
  expect((await fetchAll([url], { env: { http_proxy: proxy.url } })).texts).toEqual(["By proxy"]);
  expect(direct.seen).toEqual([]);
});

test("the tool is small, and absent with --bare", async () => {
  const project = createProject({ git: false });
  const { body, tools } = (await project.play([])).requests[0];
  expect(JSON.stringify(body.tools.find(({ name }) => name === "web_fetch")).length / 4).toBeLessThan(90);
  expect(tools).not.toContain("web_search");
  expect((await project.play([], { args: ["--bare"] })).requests[0].tools).not.toContain("web_fetch");
});
