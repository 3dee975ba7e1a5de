import { once } from "node:events";
import { get } from "node:http";
import { UsageError, UserError } from "../../base/errors.ts";
import { isLoopback } from "../../base/http.ts";
import { placesFor } from "../../config/places.ts";
import { openBrowser } from "../../plugin/browser.ts";
import { defineSubcommand } from "../cli.ts";
import { connectToDaemon, ensureDaemon } from "../daemon-control.ts";
import { printLine, say } from "../output.ts";

function addressIn(host: string): URL {
  const address = host.includes("://") ? host : `http://${host}`;
  if (/^https?:\/\/[^/\s@?#]+\/?$/.test(address) && URL.canParse(address)) return new URL(address);
  throw new UsageError(`--host takes a name such as devbox, devbox:8000 or https://devbox.example, not "${host}".`);
}

async function insistOnAllowed(daemon: URL, { hostname }: URL): Promise<void> {
  const [response] = await once(get(new URL("/health", daemon), { headers: { host: hostname } }), "response");
  if (response.resume().statusCode !== 200)
    throw new UserError(`The daemon refuses that name. Run \`snaffle daemon restart --allow-host ${hostname}\`.`);
}

export default defineSubcommand({
  usage: { web: "Start the daemon if need be, print a link that signs a browser in once, and open it" },
  flags: {
    "no-open": { type: "boolean", help: "Only print the link" },
    host: { type: "string", value: "NAME", help: "Make the link for another device: NAME, NAME:PORT or a proxy's URL" },
  },
  examples: ["snaffle web", "snaffle web --host https://devbox.example"],
  async run(_, { "no-open": noOpen, host }) {
    const wanted = host === undefined ? undefined : addressIn(host);
    const { status } = await ensureDaemon(wanted ? [`--allow-host=${wanted.hostname}`] : []);
    const daemon = new URL(status.url.replace(/\/\/(0\.0\.0\.0|\[::\])/, "//127.0.0.1"));
    if (wanted) await insistOnAllowed(daemon, wanted);
    if (wanted && !/:\/\/|:\d+$/.test(host!)) {
      wanted.port = daemon.port;
      if (isLoopback(new URL(status.url)) && !isLoopback(wanted))
        say(
          "warning: The daemon listens on this machine only. Use a tunnel or a proxy, or `snaffle daemon restart --bind ADDRESS`.",
        );
    }
    const { env } = process;
    const places = placesFor(".", env);
    const connection = await connectToDaemon();
    const path = await connection.call("web.link", { workspace: places.workspace }).finally(connection.close);
    const link = new URL(path, wanted ?? daemon);
    printLine(link.href);
    if (!noOpen && !wanted)
      openBrowser({ env, places, secrets: { childEnv: () => env as Record<string, string> } }, link.href);
  },
});
