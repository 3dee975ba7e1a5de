import { useState } from "preact/hooks";
import { formatCount } from "../../../base/format.ts";
import { count } from "../../../base/text.ts";
import type { FileContent } from "../../../protocol/groups/workspace.ts";
import { exact } from "../../shared/exact.ts";
import type { LiveSession } from "../conversation/live.ts";
import { useCall } from "../hooks.ts";
import { Await, Button } from "../kit/controls.tsx";
import { Icon } from "../kit/icons.tsx";
import { href } from "../router.ts";
import { Code } from "../views/code.tsx";
import { useFresh } from "./hooks.ts";

export const CHANGES_FILES = /^tool\.finished|^turn\.ended|^note\./;
const LINES_AT_ONCE = 1000;

/** On a narrow screen, where a list gives way to what was picked from it. */
export const Back = ({ to }: { to: string }) => (
  <a class="button quiet icon back" href={to} aria-label="Back to the list">
    <Icon name="chevron" />
  </a>
);

function Content({ path, content }: { path: string; content: FileContent }) {
  const [most, setMost] = useState(LINES_AT_ONCE);
  if (content.type === "binary") return <p class="empty">This is neither text nor a picture of up to 10 MB.</p>;
  // The browser goes by the bytes, whichever kind of picture they are said to be.
  if (content.type === "picture") return <img src={`data:image/png;base64,${content.base64}`} alt={path} />;
  if (content.bytes === 0) return <p class="empty">This file is empty.</p>;
  const lines = content.text.split(/(?<=\n)/);
  return (
    <>
      <Code text={lines.slice(0, most).join("")} language={path} firstLine={1} />
      {lines.length > most ? (
        <Button onClick={() => setMost(most + LINES_AT_ONCE)}>{count(lines.length - most, "more line")}</Button>
      ) : (
        content.cut && <p class="empty">Only the first 512 KB are shown. The terminal has the rest.</p>
      )}
    </>
  );
}

export function Viewer({ session, path }: { session: LiveSession; path: string }) {
  const file = useCall("files.read", { session: session.id, path });
  useFresh(session, CHANGES_FILES, file);
  return (
    <section class="detail" aria-label={path}>
      <div class="pane-bar row">
        <Back to={href("s", session.id, "workspace", "files")} />
        <h2 class="mono grow">{exact(path)}</h2>
        {file.value && <span class="muted small fixed">{formatCount(file.value.bytes)} bytes</span>}
      </div>
      <div class="viewer scroll" tabIndex={0}>
        <Await loaded={file}>{(content) => <Content path={path} content={content} />}</Await>
      </div>
    </section>
  );
}
