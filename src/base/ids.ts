// Ids need to differ, not to be secret, and `node:crypto` costs start-up time and memory.

/** Eight random hex digits. */
export const randomId = (): string => hex(Math.random() * 2 ** 32);

/** Eight hex digits that are the same for the same text (FNV-1a). Not for content that someone could choose to collide. */
export function shortHash(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hex(hash);
}

/** SHA-256, in hex. This one does load `node:crypto`, at the first call. */
export const digest = (content: string | Uint8Array): string =>
  process.getBuiltinModule("node:crypto").hash("sha256", content);

const hex = (value: number) => (value >>> 0).toString(16).padStart(8, "0");
