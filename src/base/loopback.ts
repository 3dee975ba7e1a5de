// Where a browser comes back to after a sign-in.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { codeOf, UserError } from "./errors.ts";

export async function listenForBrowser(port = 0) {
  const server = createServer().listen(port, "127.0.0.1");
  await once(server, "listening").catch((error: unknown) => {
    if (codeOf(error) !== "EADDRINUSE") throw error;
    throw new UserError(`The sign-in comes back to port ${port}, which another program has. End that, and try again.`);
  });
  return {
    port: (server.address() as AddressInfo).port,
    /** The first address asked for that `isOurs`, once the browser has its answer. */
    arrival: (isOurs: (address: string) => boolean) =>
      new Promise<string>((resolve) => {
        server.on("request", ({ url }, response) => {
          const address = `http://localhost${url}`;
          if (!isOurs(address)) return void response.writeHead(404).end();
          response.writeHead(200, { "content-type": "text/plain" });
          response.on("close", () => resolve(address)).end("You can close this tab and go back to snaffle.\n");
        });
      }),
    close: () => server.close().closeAllConnections(),
  };
}
