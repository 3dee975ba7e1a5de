// A session as one page that runs no script and loads nothing.
import { Marked } from "marked";
import { ifExists } from "../../base/errors.ts";
import { lex } from "../../base/markdown.ts";
import { inert } from "../../base/text.ts";
import { type Entry, emptyTranscript, foldTranscript, type ToolEntry, viewOf } from "../../client/transcript.ts";
import type { Part } from "../../protocol/content.ts";
import type { Event } from "../../protocol/events.ts";
import { textOf } from "../../protocol/parts.ts";
import type { FileDiff, View } from "../../protocol/views.ts";
import { endingText } from "../print/lines.ts";
import { viewText } from "../print/view.ts";
import { aboutFile } from "../shared/diff.ts";

const STYLE = `
:root { color-scheme: light dark; --soft: #8881; --line: #8884; --dim: #808080 }
body { font: 16px/1.55 system-ui, sans-serif; max-width: 52rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.3rem } h2 { font-size: 1.15rem } h3 { font-size: 1rem }
pre, code, summary { font: 0.85rem/1.45 ui-monospace, monospace }
pre { background: var(--soft); padding: 0.75rem; border-radius: 6px; white-space: pre-wrap }
img { max-width: 100% }
td, th { border: 1px solid var(--line); padding: 0.2rem 0.6rem } table { border-collapse: collapse }
.input { white-space: pre-wrap; background: #4682ff1c; border-radius: 8px; padding: 0.75rem 1rem; margin: 2rem 0 1rem }
.note, .end { white-space: pre-wrap; color: var(--dim); font-size: 0.85rem }
details { border-left: 2px solid var(--line); padding: 0.15rem 0 0.15rem 0.75rem; margin: 0.4rem 0 } summary { cursor: pointer }
.failed { border-color: #e5484d } ins, del { display: block; text-decoration: none } ins { background: #2ea04333 } del { background: #e5484d2b }`;

const escape = (text: string) => inert(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

const markdown = new Marked({
  renderer: {
    html: ({ text }) => escape(text),
    // Marked leaves text unescaped after a tag such as <pre>, which it takes to be open.
    text: (token) => ("escaped" in token && token.escaped ? escape(token.text) : false),
    image: ({ text, href }) => escape(`[picture: ${text || href}]`),
    link: ({ href, text }) => (/^https?:\/\//i.test(href) ? false : escape(text)),
  },
});

function fileHtml(file: FileDiff): string {
  const lines = escape(file.hunks).replace(/^([+-]).*\n?/gm, (line, sign) =>
    sign === "+" ? `<ins>${line.trimEnd()}</ins>` : `<del>${line.trimEnd()}</del>`,
  );
  return `<b>${escape(file.path)}</b> ${escape(aboutFile(file))}\n${lines}`;
}

function viewHtml(view: View): string {
  if (view.type === "text" && view.markdown) return markdown.parser(lex(inert(view.text)), markdown.defaults);
  return `<pre>${view.type === "diff" ? view.files.map(fileHtml).join("") : escape(viewText(view))}</pre>`;
}

export function toHtml(title: string, events: Event[], readBlob: (name: string) => Buffer): string {
  function picture(part: Part): string {
    if (part.type !== "media" || !/^image\/\w+$/.test(part.mediaType)) return "";
    const data = ifExists(() => readBlob(part.blob))?.toString("base64");
    const label = escape(part.label);
    return data ? `<img alt="${label}" src="data:${part.mediaType};base64,${data}">` : `[${label}: its file is gone]`;
  }
  const pictures = (parts: Part[]) => parts.map(picture).join("");

  function toolHtml({ call, target, state, result }: ToolEntry): string {
    const [parts = [], view] = [result?.parts, result && viewOf(result)];
    const shown: View = view && /terminal|diff|list/.test(view.type) ? view : { type: "text", text: textOf(parts) };
    return `<details class="${state}"${view?.type === "diff" ? " open" : ""}><summary><b>${escape(call.name)}</b> ${escape(target)}</summary>${viewHtml(shown)}${pictures(parts)}</details>`;
  }

  function entryHtml(entry: Entry): string {
    switch (entry.kind) {
      case "input":
        return `<div class="input">${escape(textOf(entry.parts))}${pictures(entry.parts)}</div>`;
      case "text":
        return viewHtml({ type: "text", text: entry.text, markdown: true });
      case "thinking":
        return `<details><summary>thinking</summary><p class="note">${escape(entry.text)}</p></details>`;
      case "tool":
        return toolHtml(entry);
      case "note":
        return `<p class="note">${escape(entry.text)}</p>${entry.view ? viewHtml(entry.view) : ""}`;
      case "end":
        return `<p class="end">${escape(endingText(entry.report))}</p>`;
    }
  }

  const transcript = emptyTranscript();
  for (const event of events) foldTranscript(transcript, { event });
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escape(title)}</title>
<style>${STYLE}</style>
<h1>${escape(title)}</h1>
${transcript.entries.map(entryHtml).join("\n")}
</html>`;
}
