// A PostgreSQL server of its own, for the tests and the benchmark. It listens on a free port of loopback.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import pg from "pg";

const DEBIAN = "/usr/lib/postgresql";
/** It refuses to run as root. */
const owner = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};

function program(name) {
  const [version] = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  return version ? join(DEBIAN, version, "bin", name) : name;
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export async function startPostgres(settings = []) {
  const folder = mkdtempSync("/var/tmp/snaffle-postgres-");
  if (owner.uid) chownSync(folder, owner.uid, owner.gid);
  const options = { ...owner, cwd: folder, env: { PATH: process.env.PATH, LC_ALL: "C" } };
  execFileSync(program("initdb"), ["-D", folder, "-U", "snaffle", "-A", "trust", "-E", "UTF8", "--no-sync"], options);
  const port = await freePort();
  const flags = [`port=${port}`, "listen_addresses=127.0.0.1", "unix_socket_directories=", ...settings];
  const urlOf = (name) => `postgres://snaffle@127.0.0.1:${port}/${name}`;
  let [server, databases] = [undefined, 0];
  const abandon = () => server.kill("SIGQUIT");

  function start() {
    server = spawn(program("postgres"), ["-D", folder, ...flags.flatMap((flag) => ["-c", flag])], options);
    process.once("exit", abandon);
    let said = "";
    return new Promise((ready, fail) => {
      server.stderr.on("data", (text) => (said = said.slice(-2000) + text).includes("ready to accept") && ready());
      server.on("exit", () => fail(new Error(`PostgreSQL did not start: ${said}`)));
    });
  }

  /** As in a crash: no checkpoint, and every connection is cut. */
  async function crash() {
    process.off("exit", abandon);
    if (server.kill("SIGQUIT")) await once(server, "exit");
  }

  async function query(url, text, ...values) {
    const client = new pg.Client(url);
    await client.connect();
    return (await client.query(text, values).finally(() => client.end())).rows;
  }

  await start();
  return {
    start,
    crash,
    pid: () => server.pid,
    async createDatabase() {
      const name = `fleet${++databases}`;
      await query(urlOf("postgres"), `create database ${name}`);
      return { url: urlOf(name), query: (...given) => query(urlOf(name), ...given) };
    },
    close: () => crash().then(() => rmSync(folder, { recursive: true, force: true })),
  };
}
