// Until it has loaded the project, rust-analyzer answers everything with nothing. It says when by an extension of its own.
import type { MessageConnection } from "vscode-jsonrpc/node";
import { inert, oneLine } from "../../base/text.ts";

interface Status {
  health: "ok" | "warning" | "error";
  quiescent: boolean;
  message?: string;
}

export function watchLoading(rpc: MessageConnection, warn: (trouble: string) => void) {
  let loading: Promise<void> | undefined;
  let finish = () => {};
  let warned: string | undefined;
  const begin = () => void (loading ??= new Promise((resolve) => (finish = resolve)));

  rpc.onNotification("experimental/serverStatus", ({ health, quiescent, message }: Status) => {
    if (!quiescent) return begin();
    finish();
    loading = undefined;
    if (health !== "ok" && message && message !== warned) warn(oneLine(inert((warned = message)), 400));
  });
  return { begin, over: () => loading };
}
