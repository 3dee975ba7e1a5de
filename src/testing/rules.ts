// What every model service answers with a 400.
import { parseJson } from "../base/json.ts";
import { type Block, insist } from "./types.ts";

export function checkRequest(body: Record<string, unknown>, blocks: Block[]): void {
  insist(!(Array.isArray(body.tools) && body.tools.length === 0), "tools is an empty list");
  for (const key of ["temperature", "top_p", "top_k"]) insist(!(key in body), `${key} is not supported`);
  const names = blocks.filter(({ kind }) => kind === "tool").map(({ name }) => name ?? "");
  for (const name of names) insist(/^[a-zA-Z_][\w-]{0,63}$/.test(name), `the tool name "${name}" is malformed`);
  insist(new Set(names).size === names.length, "two tools have one name");
  for (const block of blocks) insist(block.text.isWellFormed(), "the body holds a lone surrogate");
  checkCalls(blocks);
}

function checkCalls(blocks: Block[]): void {
  const used = new Set<string | undefined>();
  const open = new Set<string | undefined>();
  let previous: Block | undefined;
  for (const block of blocks) {
    const { kind, role, id } = block;
    // A picture inside a result carries that result's id.
    if (kind === "media" && id) continue;
    if (kind === "result") insist(open.delete(id), `the result ${id} answers no open call`);
    else
      insist(
        open.size === 0 || (role === "assistant" && previous?.role === "assistant"),
        `the call ${[...open][0]} has no result right after it`,
      );
    previous = block;
    if (kind !== "call") continue;
    insist(/^[\w-]{1,64}$/.test(id ?? "") && !used.has(id), `the call id "${id}" is malformed or used twice`);
    insist(isJsonObject(block.text), `the arguments of ${id} are not a JSON object`);
    used.add(id);
    open.add(id);
  }
  insist(open.size === 0, `the call ${[...open][0]} has no result`);
}

const isJsonObject = (text: string) => parseJson(text)?.constructor === Object;
