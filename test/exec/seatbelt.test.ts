// Checks the profile's text against the boundary, by Seatbelt's rule that the last match decides. It runs no Seatbelt.
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { DEFAULTS } from "../../src/config/defaults.ts";
import { accessUnder, createBoundary } from "../../src/exec/boundary/boundary.ts";
import { listenersIn, profileFor } from "../../src/exec/seatbelt/profile.ts";
import { createSeatbelt } from "../../src/exec/seatbelt/seatbelt.ts";
import { createProject } from "../support/project.ts";

const NOBODY = { ports: [], sockets: [] };

function accessBy(profile, path) {
  const rules = [...profile.matchAll(/^\((allow|deny) ([\w* -]+) \(subpath (".*")\)\)$/gm)];
  const allows = (operation) =>
    rules.findLast(
      ([, , operations, folder]) =>
        operations.split(" ").includes(operation) && `${path}/`.startsWith(JSON.parse(folder).replace(/\/?$/, "/")),
    )?.[1] === "allow";
  if (!allows("file-read*")) return "hidden";
  return allows("file-write*") ? "write" : "read";
}

test("the profile gives each path the access that the boundary does, whatever its name", () => {
  const path = fc
    .array(fc.constantFrom("a", "ab", "é b", '"))(allow default)', "\\"), { minLength: 1, maxLength: 4 })
    .map((names) => `/${names.join("/")}`);
  const entries = fc.array(fc.tuple(path, fc.constantFrom("read", "write", "hidden")));
  fc.assert(
    fc.property(entries, path, (some, probe) => {
      const rules = new Map([...some, ["/", "read"]]);
      expect(accessBy(profileFor(rules, NOBODY), probe)).toBe(accessUnder(rules, probe));
    }),
  );
});

test("a project's profile denies by default, and protects hooks and credentials", () => {
  const { workspace, home, userHome, path } = createProject();
  const parts = {
    places: { workspace, home, userHome },
    env: {},
    settings: () => DEFAULTS,
    blobFolder: `${home}/saved`,
  };
  const profile = profileFor(createBoundary(parts).layout().rules, NOBODY);
  const names = ["a.ts", ".git/hooks/pre-push", "~/notes", "~/.ssh/id", "~/.snaffle/config.toml", "~/.snaffle/saved/a"];

  expect(names.map((name) => accessBy(profile, path(name)))).toEqual([
    "write",
    "read",
    "read",
    "hidden",
    "hidden",
    "read",
  ]);
  expect(profile).toMatch(/^\(version 1\)\n\(deny default\)\n/);
  expect(profile).toContain(`(deny file-write-unlink (literal "${path(".git")}"))`);
  expect(profile.split("\n").filter((line) => line.split("(").length !== line.split(")").length)).toEqual([]);
});

test("the network is loopback, less what the user's programs listen on", () => {
  const netstat = `Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  192.0.2.5.50123        192.0.2.9.443          ESTABLISHED
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp46      0      0  *.3000                 *.*                    LISTEN
Active LOCAL (UNIX) domain sockets
Address          Type   Recv-Q Send-Q            Inode             Conn             Refs          Nextref Addr
9f2c41d07a3b11e5 stream      0      0 9f2c41d07a3b2001                0                0                0 /private/tmp/my agent
`;
  const lines = profileFor(new Map([["/", "read"]]), listenersIn(netstat)).split("\n");

  expect(lines.filter((line) => line.includes("network-outbound"))).toEqual([
    '(deny network-outbound (remote unix-socket (subpath "/")))',
    '(allow network-outbound (remote ip "localhost:*"))',
    '(deny network-outbound (remote ip "localhost:5432"))',
    '(deny network-outbound (remote ip "localhost:3000"))',
    '(deny network-outbound (remote unix-socket (literal "/private/tmp/my agent")))',
  ]);
});

test("a command starts under sandbox-exec, with the profile and the proxy", async () => {
  const project = createProject();
  project.put("../sandbox-exec", `#!/bin/sh\necho "$1 $2" > ${project.path("given")}; shift 2; exec "$@"\n`, 0o755);
  project.put("../netstat", "#!/bin/sh\necho 'tcp4 0 0 127.0.0.1.5432 *.* LISTEN'\n", 0o755);
  const rules = new Map([["/", "read"]]);
  const sandbox = createSeatbelt({
    terms: () => ({ layout: { rules }, env: project.env }),
    hosts: { proxy: (socket) => socket.end("the proxy") },
    program: (name) => (name === "bash" ? name : project.path(`../${name}`)),
  });
  onTestFinished(sandbox.close);
  await sandbox.prepare();
  let output = "";
  const command = "cat < /dev/tcp/127.0.0.1/${HTTPS_PROXY##*:}; exit 3";
  const { exitCode } = await sandbox.run({ command, cwd: project.workspace, onOutput: (chunk) => (output += chunk) });

  expect([exitCode, output]).toEqual([3, "the proxy"]);
  expect(project.text("given")).toBe(`-p ${profileFor(rules, { ports: [5432], sockets: [] })}\n`);
});
