// Gets sockets from inside the sandbox's network. The porter that makes them runs only while there is work.
import type { ChildProcess } from "node:child_process";
import { Server, Socket } from "node:net";
import type { Writable } from "node:stream";

/** A browser opens its connections over some time. */
const LINGER_MS = 5000;

export interface Address {
  host: string;
  port: number;
}

export type Porter = ReturnType<typeof createPorter>;

export function createPorter(child: ChildProcess, bell: Writable) {
  const waiting = new Map<number, (handle?: unknown) => void>();
  const unsent: object[] = [];
  let state: "away" | "called" | "here" | "leaving" | "gone" = "away";
  let lastId = 0;
  let linger = 0;
  let dismissal: NodeJS.Timeout | undefined;
  const send = (message: object) => child.send(message, () => {});

  function advance(): void {
    clearTimeout(dismissal);
    if (state === "away" && unsent.length > 0) {
      state = "called";
      bell.write("\n");
    }
    if (state !== "here") return;
    unsent.splice(0).forEach(send);
    if (waiting.size > 0) return;
    dismissal = setTimeout(() => {
      state = "leaving";
      linger = 0;
      send({});
    }, linger);
  }

  function failAll(): void {
    unsent.length = 0;
    for (const answer of waiting.values()) answer();
    waiting.clear();
  }

  child.on("message", (message: { id?: number } | null, handle) => {
    const id = message?.id ?? -1;
    if (id === 0 && state !== "gone") state = "here";
    waiting.get(id)?.(handle);
    waiting.delete(id);
    advance();
  });

  const request = (verb: string, address: Address) =>
    new Promise<unknown>((resolve) => {
      if (state === "gone") return resolve(undefined);
      waiting.set(++lastId, resolve);
      unsent.push({ id: lastId, verb, ...address });
      advance();
    });

  return {
    async listen(address: Address): Promise<Server | undefined> {
      const handle = await request("listen", address);
      return handle instanceof Server ? handle : undefined;
    },
    async connect(address: Address): Promise<Socket | undefined> {
      linger = LINGER_MS;
      const handle = await request("connect", address);
      return handle instanceof Socket ? handle : undefined;
    },
    /** The porter's process has ended. */
    onLeft(): void {
      if (state === "gone") return;
      if (state !== "leaving") failAll();
      state = "away";
      advance();
    },
    close(): void {
      state = "gone";
      clearTimeout(dismissal);
      failAll();
    },
  };
}
