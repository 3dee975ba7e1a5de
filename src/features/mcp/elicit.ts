// A server's own questions to the user.
import type { ElicitRequest, ElicitResult } from "@modelcontextprotocol/client";
import { parseJson } from "../../base/json.ts";
import { problemsWith } from "../../base/validate.ts";
import { openBrowser } from "../../plugin/browser.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Question } from "../../protocol/questions.ts";

interface Field {
  type?: string;
  title?: string;
  description?: string;
  default?: unknown;
  enum?: string[];
  enumNames?: string[];
  oneOf?: { const: string; title: string }[];
  anyOf?: Field["oneOf"];
  items?: Field;
}

function optionsOf({ type, enum: values = [], enumNames, oneOf, anyOf }: Field): { value: unknown; label: string }[] {
  if (type === "boolean") return [true, false].map((value) => ({ value, label: value ? "Yes" : "No" }));
  const titled = (oneOf ?? anyOf)?.map((each) => ({ value: each.const, label: each.title }));
  return titled ?? values.map((value, index) => ({ value, label: enumNames?.[index] ?? value }));
}

export async function elicit(
  api: PluginApi,
  server: string,
  request: ElicitRequest["params"],
  signal: AbortSignal,
): Promise<ElicitResult> {
  const ask = (question: Omit<Question, "kind">) => api.ask({ kind: "choice", ...question }, signal);
  const page = request.mode === "url" ? request.url : undefined;
  if (page && !/^https?:\/\//.test(page)) return { action: "decline" };
  const { choice } =
    (await ask({
      title: `The MCP server ${server} asks`,
      view: { type: "text", text: page ? `${request.message}\n${page}` : request.message },
      choices: [
        { id: "accept", label: page ? "Open this page" : "Accept" },
        { id: "decline", label: "Decline" },
      ],
    })) ?? {};
  if (choice !== "accept") return { action: choice === "decline" ? choice : "cancel" };
  if (request.mode === "url") return (openBrowser(api, request.url), { action: "accept" });

  const { properties, required = [] } = request.requestedSchema;
  const content: Record<string, unknown> = {};
  for (const [key, field] of Object.entries<Field>(properties)) {
    const options = optionsOf(field);
    const choices = options.map(({ label }, index) => ({ id: String(index), label }));
    if (field.default !== undefined) choices.unshift({ id: "skip", label: `The default: ${String(field.default)}` });
    else if (!required.includes(key)) choices.unshift({ id: "skip", label: "Leave it out" });
    const several =
      field.items &&
      `Any of these, with commas: ${optionsOf(field.items)
        .map(({ value }) => value)
        .join(", ")}`;
    let reason: string | undefined = [field.description, several].filter(Boolean).join("\n");
    do {
      const answer = await ask({
        title: `${server}: ${field.title ?? key}`,
        reason,
        choices,
        freeText: options.length === 0,
      });
      if (answer?.choice === "skip") break;
      const text = answer?.text ?? "";
      if (answer?.choice === undefined && !text) return { action: "cancel" };
      const typed = several ? text.trim().split(/\s*,\s*/) : field.type === "string" ? text : (parseJson(text) ?? text);
      const value = options[Number(answer?.choice)]?.value ?? typed;
      reason = problemsWith({ ...field, title: undefined }, value)[0]?.message;
      if (!reason) content[key] = value;
    } while (reason);
  }
  return { action: "accept", content: content as ElicitResult["content"] };
}
