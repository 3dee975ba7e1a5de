// A page's own content as Markdown. Nothing in the page is run or loaded.
import { runInNewContext } from "node:vm";
import { createDocument, type Element } from "@mixmark-io/domino";
import Turndown from "turndown";
import { UserError } from "../../base/errors.ts";
import { fenced } from "../../base/text.ts";

const MOST_SECONDS = 10;
const NOT_CONTENT = "script, style, template, svg, iframe, pre button, nav, [role=navigation], body > footer";

const all = (root: Element, selector: string) => Array.from(root.querySelectorAll(selector));
const flat = (text: string) => text.trim().replace(/\s+/g, " ");

function rulesFor(base: string): Record<string, (content: string, node: Element) => string> {
  function link(text: string, to: string | null): string {
    const leadsAway = text && to && !/^(#|data:|javascript:)/i.test(to) && URL.canParse(to, base);
    return leadsAway ? `[${text}](${new URL(to, base).href})` : text;
  }
  return {
    a: (content, node) => link(flat(content).replace(/^[#¶]$/, ""), node.getAttribute("href")),
    img: (_, node) => link(flat(node.getAttribute("alt") ?? ""), node.getAttribute("src")),
    pre(_, node) {
      const classes = `${node.className} ${node.querySelector("code")?.className}`;
      return `\n\n${fenced(node.textContent, /\blang(?:uage)?-([\w+#]+)/.exec(classes)?.[1])}\n\n`;
    },
    // A cell that holds code or another table is there for layout, and keeps its lines.
    "td th": (content) =>
      /^(```|\| )/m.test(content) ? `\n\n${content}\n\n` : `| ${flat(content).replaceAll("|", "\\|")} `,
    tr(content, { children, previousElementSibling }) {
      const isHead = !previousElementSibling && Array.from(children).every(({ nodeName }) => nodeName === "TH");
      return `\n${content}|\n${isHead ? `${"|-".repeat(children.length)}|\n` : ""}`;
    },
    "thead tbody tfoot": (content) => content,
  };
}

function convert(html: string, url: URL): string {
  const page = createDocument(html, true);
  for (const node of all(page.body, NOT_CONTENT)) node.remove();
  for (const node of all(page.body, "pre br")) node.replaceWith("\n");
  for (const node of all(page.body, "pre > code + code")) node.textContent = node.textContent.replace(/^(?!\n)/, "\n");
  const base = page.querySelector("base[href]")?.getAttribute("href") ?? "";
  const converter = new Turndown({ headingStyle: "atx", bulletListMarker: "-", hr: "---" });
  // The reader is a model, which would copy the backslashes in snake\_case.
  converter.escape = (text) => text;
  const rules = rulesFor(URL.canParse(base, url.href) ? new URL(base, url).href : url.href);
  for (const [tags, replacement] of Object.entries(rules))
    converter.addRule(tags, { filter: tags.split(" "), replacement });

  const [main, another] = all(page.body, "main, [role=main]");
  const text = converter.turndown(main?.textContent.trim() && !another ? main : page.body);
  const title = page.title && !text.startsWith("# ") ? `# ${page.title}\n\n` : "";
  return title + (text || "The page has no text. It may need JavaScript, which is not run.");
}

export function toMarkdown(html: string, url: URL): string {
  try {
    // Only for the timeout, which nothing else can put on synchronous work.
    return runInNewContext("work()", { work: () => convert(html, url) }, { timeout: MOST_SECONDS * 1000 }) as string;
  } catch {
    throw new UserError("The page is too large or too deeply nested to convert. Fetch it with raw.");
  }
}
