// JSON-RPC 2.0, as every transport carries it.

export const UPDATE_METHOD = "session.update";
export const DEFAULT_PORT = 7420;
/** A longer message is refused. It leaves room for a large picture in base64. */
export const MOST_MESSAGE_MEGABYTES = 48;

export type RpcId = string | number | null;

export interface RpcMessage {
  jsonrpc: "2.0";
  id?: RpcId;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { code: number; message: string };
}
