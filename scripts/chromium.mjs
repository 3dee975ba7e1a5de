// The browser for tests, benchmarks and screenshots: CHROMIUM, or the first on the PATH.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-proxy-server",
  // No name resolves but one, which stands for a host that is reached over plain HTTP.
  "--host-resolver-rules=MAP devbox.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export function launchChromium() {
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    process.env.PATH.split(":").map((folder) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
  if (!executablePath) throw new Error("Install Chromium, or point CHROMIUM at it.");
  return chromium.launch({
    executablePath,
    args: [...FLAGS, "--disable-background-networking", "--disable-component-update", "--disable-sync"],
  });
}
