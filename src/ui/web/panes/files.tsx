// The file tree. It lists only the folders that are open, so its cost does not grow with the project.
import { useMemo, useState } from "preact/hooks";
import { count } from "../../../base/text.ts";
import type { FileMark } from "../../../protocol/groups/workspace.ts";
import { exact } from "../../shared/exact.ts";
import { call } from "../connection.ts";
import type { LiveSession, PaneProps } from "../conversation/live.ts";
import { useCall, useLoad } from "../hooks.ts";
import { Await, Button } from "../kit/controls.tsx";
import { Icon } from "../kit/icons.tsx";
import { href } from "../router.ts";
import { roving, useFresh } from "./hooks.ts";
import { CHANGES_FILES, Viewer } from "./viewer.tsx";

const NAMES_AT_ONCE = 300;
const SIGNS: Record<FileMark, string> = {
  modified: "M",
  added: "A",
  deleted: "D",
  untracked: "U",
  conflict: "!",
  ignored: "",
};

interface Tree {
  session: LiveSession;
  /** The file in the viewer. */
  current?: string;
  markOf(path: string): FileMark | undefined;
}

const foldersAbove = (path: string) => [...path.matchAll(/\/(?!$)/g)].map(({ index }) => path.slice(0, index + 1));

/** A folder's own mark holds for what is in it, and a change marks each folder above it. */
function spread(given: Record<string, FileMark>): Tree["markOf"] {
  const marks = new Map(Object.entries(given));
  const touched = new Set([...marks].flatMap(([path, mark]) => (mark === "ignored" ? [] : foldersAbove(path))));
  return (path) =>
    [path, ...foldersAbove(path), ""].map((each) => marks.get(each)).find(Boolean) ??
    (touched.has(path) ? "modified" : undefined);
}

function Entry({ tree, path, name }: { tree: Tree; path: string; name: string }) {
  const [chosen, setOpen] = useState<boolean>();
  const [isFolder, mark] = [path.endsWith("/"), tree.markOf(path)];
  const open = chosen ?? (isFolder && tree.current?.startsWith(path) === true);
  if (open && chosen === undefined) setOpen(true);
  const label = (
    <>
      <Icon name={isFolder ? "chevron" : "file"} />
      <span class="grow clip">{exact(name.replace(/\/$/, ""))}</span>
      {mark && (
        <span class="git mono" role="img" aria-label={mark} title={mark}>
          {isFolder && mark === "modified" ? "•" : SIGNS[mark]}
        </span>
      )}
    </>
  );
  const shared = { class: `item ${mark ?? ""}`, title: path };
  const onKeyDown = ({ key }: KeyboardEvent) => /^Arrow(Left|Right)$/.test(key) && setOpen(key === "ArrowRight");
  return (
    <li>
      {isFolder ? (
        <button {...shared} aria-expanded={open} onClick={() => setOpen(!open)} onKeyDown={onKeyDown}>
          {label}
        </button>
      ) : (
        <a
          {...shared}
          href={href("s", tree.session.id, "workspace", "files", path)}
          aria-current={path === tree.current || undefined}
        >
          {label}
        </a>
      )}
      {open && <Folder tree={tree} path={path} />}
    </li>
  );
}

function Entries(props: { tree: Tree; folder?: string; names: string[]; more?: number; onMore?(): void }) {
  const { tree, folder = "", names, more = 0, onMore } = props;
  return (
    <ul class="list">
      {names.map((name) => (
        <Entry key={name} tree={tree} path={folder + name} name={name} />
      ))}
      {names.length === 0 && <li class="item muted">No files</li>}
      {more > 0 && (
        <li>
          <button class="item muted" onClick={onMore}>
            {count(more, "more name")}
          </button>
        </li>
      )}
    </ul>
  );
}

function Folder({ tree, path }: { tree: Tree; path: string }) {
  const [page] = useState({ limit: NAMES_AT_ONCE });
  const listing = useLoad(() => call("files.list", { session: tree.session.id, path, ...page }), [path]);
  useFresh(tree.session, CHANGES_FILES, listing);
  const onMore = () => ((page.limit += NAMES_AT_ONCE), listing.reload());
  return <Await loaded={listing}>{(found) => <Entries tree={tree} folder={path} {...found} onMore={onMore} />}</Await>;
}

function Found({ tree, query }: { tree: Tree; query: string }) {
  const found = useCall("files.find", { session: tree.session.id, query });
  return <Await loaded={found}>{(names) => <Entries tree={tree} names={names} />}</Await>;
}

export function Files({ session, path: [current] }: PaneProps) {
  const [query, setQuery] = useState("");
  /** How many changed files are listed in place of the tree. */
  const [listed, setListed] = useState(0);
  const status = useCall("files.marks", { session: session.id });
  useFresh(session, CHANGES_FILES, status);
  const { marks = {}, more = 0 } = status.value ?? {};
  const tree = { session, current, markOf: useMemo(() => spread(marks), [status.value]) };
  const changed = Object.keys(marks).filter((path) => path && marks[path] !== "ignored");
  return (
    <div class={`split ${current ? "chosen" : ""}`}>
      <nav class="tree" aria-label="Files">
        <div class="row">
          <input
            class="grow"
            type="search"
            aria-label="Find a file"
            placeholder="Find a file"
            value={query}
            onInput={({ currentTarget }) => setQuery(currentTarget.value)}
          />
          {(changed.length > 0 || listed > 0) && (
            <Button kind="quiet" pressed={listed > 0} onClick={() => setListed(listed ? 0 : NAMES_AT_ONCE)}>
              {changed.length} changed
            </Button>
          )}
        </div>
        {(status.error || more > 0) && (
          <p class="muted small">{status.error ?? `${more} more changes are not marked.`}</p>
        )}
        <div class="scroll" onKeyDown={roving(".item")}>
          {query.trim() ? (
            <Found tree={tree} query={query.trim()} />
          ) : listed > 0 ? (
            <Entries
              tree={tree}
              names={changed.slice(0, listed)}
              more={changed.length - listed}
              onMore={() => setListed(listed + NAMES_AT_ONCE)}
            />
          ) : (
            <Folder tree={tree} path="" />
          )}
        </div>
      </nav>
      {current ? (
        <Viewer key={current} session={session} path={current} />
      ) : (
        <p class="empty">Pick a file to read it.</p>
      )}
    </div>
  );
}
