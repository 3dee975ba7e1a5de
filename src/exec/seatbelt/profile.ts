// The boundary as a Seatbelt profile. Of the rules that match, the last decides.
import { dirname } from "node:path";
import { accessUnder, type Rules } from "../boundary/boundary.ts";

/** Where the user's own programs listen. */
export interface Listeners {
  ports: number[];
  sockets: string[];
}

const quote = (text: string) => `"${text.replace(/["\\]/g, "\\$&")}"`;
const each = (filter: string, names: string) =>
  names
    .split(" ")
    .map((name) => `(${filter} ${quote(name)})`)
    .join(" ");

/** Neither the keychain nor the service that opens applications is among these. */
const SERVICES =
  "system.opendirectoryd.libinfo system.opendirectoryd.membership bsd.dirhelper logd system.logger system.notification_center FSEvents trustd.agent fonts";

const BASICS = [
  "(version 1)",
  "(deny default)",
  "(allow process-exec process-fork pseudo-tty ipc-posix-shm ipc-posix-sem user-preference-read iokit-get-properties)",
  "(allow process-info* signal (target same-sandbox))",
  "(allow sysctl-read)",
  // These give other processes' environments.
  '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
  `(allow mach-lookup ${each("global-name", SERVICES.replace(/\S+/g, "com.apple.$&"))})`,
  "(allow system-socket (socket-domain AF_UNIX))",
];

const DEVICES = [
  `(allow file-write* file-ioctl ${each("literal", "/dev/null /dev/zero /dev/ptmx /dev/dtracehelper")} (subpath "/dev/fd"))`,
  // Only terminals that the command has made itself, not the user's.
  '(deny file-read* (regex #"^/dev/ttys"))',
  '(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys") (extension "com.apple.sandbox.pty")))',
];

export function profileFor(rules: Rules, { ports, sockets }: Listeners): string {
  const lines = [...BASICS];
  const pinned = new Set<string>();
  for (const [path, access] of [...rules].sort(([a], [b]) => a.length - b.length)) {
    const below = `(subpath ${quote(path)})`;
    const onWrite = access === "write" ? "allow" : "deny";
    lines.push(
      `(${access === "hidden" ? "deny" : "allow"} file-read* ${below})`,
      `(${onWrite} file-write* file-link ${below})`,
      `(${onWrite} network-bind network-inbound (local unix-socket ${below}))`,
      `(${onWrite} network-outbound (remote unix-socket ${below}))`,
    );
    for (let folder = dirname(path); folder !== "/"; folder = dirname(folder)) {
      const around = accessUnder(rules, folder);
      // Rules go by path, so the folders above a protected one must keep their names.
      if (around === "write" && access !== "write") pinned.add(`(deny file-write-unlink (literal ${quote(folder)}))`);
      // Resolving a path looks at each folder on the way.
      if (around === "hidden" && access !== "hidden")
        pinned.add(`(allow file-read-metadata (literal ${quote(folder)}))`);
    }
  }
  return [
    ...lines,
    ...pinned,
    ...DEVICES,
    '(allow network-bind network-inbound (local ip "localhost:*"))',
    '(allow network-outbound (remote ip "localhost:*"))',
    ...ports.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`),
    ...sockets.flatMap((path) => [
      `(deny network-outbound (remote unix-socket (literal ${quote(path)})))`,
      `(deny file-write-unlink file-link (literal ${quote(path)}))`,
    ]),
  ].join("\n");
}

/** Reads the output of macOS's `netstat -an`. */
export function listenersIn(netstat: string): Listeners {
  const ports = [...netstat.matchAll(/^tcp\S* +\d+ +\d+ +\S+\.(\d+) +\S+ +LISTEN/gm)].map(([, port]) => Number(port));
  const sockets = [...netstat.matchAll(/^ *[\da-f]+ (?:stream|dgram) [^/\n]*(\/.*)/gm)].map(([, path]) => path!);
  return { ports: [...new Set(ports)], sockets: [...new Set(sockets)] };
}
