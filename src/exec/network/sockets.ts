import type { Socket } from "node:net";
import type { Env } from "../../plugin/services.ts";

export function proxyVariables(port: number): Env {
  const url = `http://127.0.0.1:${port}`;
  const values = { http_proxy: url, https_proxy: url, all_proxy: url, no_proxy: "localhost,127.0.0.1,::1,0.0.0.0" };
  const inBothCases = Object.entries(values).flatMap(([name, value]) => [
    [name, value],
    [name.toUpperCase(), value],
  ]);
  // Yarn reads only its own.
  return { ...Object.fromEntries(inBothCases), YARN_HTTP_PROXY: url, YARN_HTTPS_PROXY: url };
}

/** Joins two connections. Each may go on sending after the other has finished. */
export function splice(near: Socket, opening: Promise<Socket | undefined>): void {
  near.allowHalfOpen = true;
  function join(far: Socket | undefined) {
    if (!far || near.destroyed) return void [near, far].forEach((socket) => socket?.destroy());
    far.allowHalfOpen = true;
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      from.setNoDelay().on("close", () => (from.readableEnded ? to.destroySoon() : to.destroy()));
      from.pipe(to);
    }
  }
  opening.then(join, () => near.destroy());
}
