// How much later the first request leaves with many skills and MCP servers than with none.
import { parseArgs } from "node:util";
import { call } from "../dist/testing.js";
import { median, range, scratch } from "./scratch.mjs";

const { values } = parseArgs({
  options: {
    skills: { type: "string", default: "200" },
    servers: { type: "string", default: "5" },
    runs: { type: "string", default: "21" },
  },
});

const WORDS = "use when the user asks to review draft plan a contract report query budget or release".split(" ");
let seed = 1;
const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
const words = (count) => Array.from({ length: count }, () => WORDS[random(WORDS.length)]).join(" ");

function addSkills({ put }) {
  for (const index of range(values.skills)) {
    const header = `name: skill-${index}\ndescription: ${words(30 + random(60))}\nargument-hint: "<${words(3)}>"`;
    put(`.claude/skills/skill-${index}/SKILL.md`, `---\n${header}\n---\n\n${words(500 + random(2000))}\n`);
  }
}

const SERVER = `
const tools = require(process.argv[2]);
require("node:readline").createInterface(process.stdin).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "bench", version: "1" } },
    "tools/list": { tools },
  }[method];
  const answer = result ? { result } : { error: { code: -32601, message: "No such method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});`;

function addServers({ put, root }) {
  put("server.cjs", SERVER);
  const servers = range(values.servers).map((server) => {
    const properties = () => Object.fromEntries(range(3).map((at) => [`p${at}`, { type: "string", title: words(6) }]));
    const tools = range(12).map((tool) => ({
      name: `tool_${tool}`,
      description: words(30),
      inputSchema: { type: "object", properties: properties() },
    }));
    put(`tools-${server}.json`, JSON.stringify(tools));
    return [`s${server}`, { command: process.execPath, args: [`${root}/server.cjs`, `${root}/tools-${server}.json`] }];
  });
  put(".claude.json", JSON.stringify({ mcpServers: Object.fromEntries(servers) }));
}

const SETUPS = {
  nothing: [],
  [`${values.skills} skills`]: [addSkills],
  [`${values.servers} servers`]: [addServers],
  both: [addSkills, addServers],
};

const homes = [];
for (const [name, additions] of Object.entries(SETUPS)) {
  const home = scratch();
  for (const add of additions) add(home);
  // The first run fills the caches. A search waits for the servers' catalogues.
  await home.play(additions.includes(addServers) ? [call("mcp_search", { query: "report" })] : []);
  await home.play([]);
  homes.push({ name, play: home.play, times: [] });
}
for (const _ of range(values.runs)) for (const { play, times } of homes) times.push((await play([])).msToLastRequest);

console.log(`Milliseconds to the first request, the median of ${values.runs} runs, on Node ${process.version}`);
for (const { name, times } of homes) {
  const later = median(times) - median(homes[0].times);
  console.log(`${name.padEnd(12)}${median(times).toFixed(1).padStart(7)}${`+${later.toFixed(1)}`.padStart(8)}`);
}
