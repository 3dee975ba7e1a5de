import { join } from "node:path";
import type { Env, Places } from "../../plugin/services.ts";
import type { Manager, Program, Step } from "./manager.ts";

/** A unit file has JSON's escapes, and % starts a specifier. */
const quoted = (text: string) => JSON.stringify(text).replaceAll("%", "%%");

const definition = ({ command, variables }: Program) => `# Written by \`snaffle service install\`.
[Unit]
Description=The snaffle daemon
# A private network's address may come up long after login, so it never gives up.
StartLimitIntervalSec=0

[Service]
ExecStart=${command.map((word) => quoted(word).replaceAll("$", () => "$$")).join(" ")}
${Object.entries(variables)
  .map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`)
  .join("\n")}
Restart=on-failure
RestartSec=5
# The daemon ends its own commands, and one that runs out of memory does not take it along.
KillMode=mixed
OOMPolicy=continue
TimeoutStopSec=15

[Install]
WantedBy=default.target
`;

const systemctl = (...args: string[]): Step => ({ command: ["systemctl", "--user", ...args] });

export function systemd(name: string, { userHome }: Places, env: Env): Manager {
  const unit = `${name}.service`;
  return {
    path: join(env.XDG_CONFIG_HOME || join(userHome, ".config"), "systemd/user", unit),
    definition,
    steps: {
      check: [systemctl("show", "--property=Version")],
      install: [systemctl("daemon-reload"), systemctl("enable", unit), systemctl("restart", unit)],
      uninstall: [systemctl("disable", "--now", unit)],
      start: [systemctl("start", unit)],
      stop: [systemctl("stop", unit)],
    },
    pid: { ...systemctl("show", "--property=MainPID", unit), pattern: /^MainPID=(\d+)/m },
    logs: `journalctl --user -u ${unit}`,
    advice: "It runs while you are logged in. To keep it running from boot: loginctl enable-linger",
  };
}
