// Local models may open their reply with their reasoning, between tags.

const OPEN = "<think>";
const CLOSE = "</think>";

/** Takes a reply's text in pieces, and no piece at its end. It holds back only what could be the start of a tag. */
export function thinkTags(emit: (type: "text" | "thinking", text: string) => void): (piece?: string) => void {
  let state: "before" | "inside" | "after" | "text" = "before";
  let blank = "";
  let held = "";
  return (piece) => {
    held += piece ?? "";
    if (state === "before") {
      const opening = held.trimStart();
      // Set aside, so that a long run of white space is not read again with each piece.
      [blank, held] = [blank + held.slice(0, held.length - opening.length), opening];
      if (held.startsWith(OPEN)) [state, held] = ["inside", held.slice(OPEN.length)];
      else if (piece !== undefined && OPEN.startsWith(held)) return;
      else [state, held] = ["text", blank + held];
    }
    if (state === "inside") {
      const end = held.indexOf(CLOSE);
      const maybeTag = held.lastIndexOf("<");
      const mayGrow = piece !== undefined && maybeTag >= 0 && CLOSE.startsWith(held.slice(maybeTag));
      const sure = end >= 0 ? end : mayGrow ? maybeTag : held.length;
      if (sure > 0) emit("thinking", held.slice(0, sure));
      held = held.slice(end >= 0 ? end + CLOSE.length : sure);
      if (end < 0) return;
      state = "after";
    }
    if (state === "after") held = held.trimStart();
    if (!held) return;
    emit("text", held);
    [state, held] = ["text", ""];
  };
}
