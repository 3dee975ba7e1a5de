// `snaffle/client`
export { connect, type ConnectOptions } from "../../client/connect.ts";
export type { RemoteConnection } from "../../client/rpc.ts";
export { openSession, type SessionClient } from "../../client/session.ts";
export { emptyTranscript, type Entry, foldTranscript, type Transcript } from "../../client/transcript.ts";
export { ERROR_CODES, ProtocolError } from "../../protocol/errors.ts";
export type * from "./protocol.ts";
