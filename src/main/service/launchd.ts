import { join } from "node:path";
import type { Places } from "../../plugin/services.ts";
import type { Manager, Program, Step } from "./manager.ts";

const string = (text: string) => `<string>${text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`)}</string>`;

const definition = (label: string, log: string, { command, variables }: Program) =>
  `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(label)}
  <key>ProgramArguments</key>
  <array>
    ${command.map(string).join("\n    ")}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    ${Object.entries(variables)
      .map(([name, value]) => `<key>${name}</key>${string(value)}`)
      .join("\n    ")}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ProcessType</key><string>Interactive</string>
  <key>StandardErrorPath</key>${string(log)}
</dict>
</plist>
`;

const launchctl = (...args: string[]): Step => ({ command: ["launchctl", ...args] });

export function launchd(name: string, { userHome, home }: Places): Manager {
  const label = `local.${name}`;
  const domain = `gui/${process.getuid?.()}`;
  const target = `${domain}/${label}`;
  const path = join(userHome, "Library/LaunchAgents", `${label}.plist`);
  const log = join(home, "service.log");
  const load = launchctl("bootstrap", domain, path);
  const unload = { ...launchctl("bootout", target), mayFail: true };
  return {
    path,
    definition: (program) => definition(label, log, program),
    steps: {
      check: [launchctl("print-disabled", domain)],
      install: [unload, launchctl("enable", target), load],
      uninstall: [unload],
      start: [{ ...load, mayFail: true }, launchctl("kickstart", target)],
      stop: [unload],
    },
    pid: { ...launchctl("print", target), pattern: /^\s*pid = (\d+)/m },
    logs: `tail ${log}`,
  };
}
