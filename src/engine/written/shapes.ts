// The ways in which open models write a call, for when their server has left it in the text.
import { type Cursor, need, parseLiteral, readList, readLiteral, readPairs, take } from "./literal.ts";

export interface Written {
  name: string;
  args: unknown;
}

/** Marks that open a call, or a list of them. */
export const OPENER =
  /<(?:\w+:)?(?:tool_calls?|function_calls?)>|<function=|<invoke name=|\[TOOL_CALLS\]|<[|｜](?:tool[_▁]call|python_tag|channel\|>commentary to=)/;
/** Marks around calls, which say nothing more. */
const WRAPPER =
  /<\/?(?:\w+:)?(?:tool_calls?|function_calls?)>|<\/function>|\[TOOL_CALLS\]|<[|｜](?:tool[_▁]call[\w▁]*|python_tag|eo[mt]_id|call)[|｜]>|```(?:json|tool_call|tool_code)?|;/y;

/** A name, and then its arguments as JSON. */
const HEADS = [
  /<function=([\w.-]+)>(?=\s*\{)/y, // Llama
  /([\w.-]+)(?:\[CALL_ID\]\w+)?\[ARGS\]/y, // Mistral
  /function<｜tool▁sep｜>([\w.-]+)\s*```json/y, // DeepSeek V3
  /([\w.-]+)<｜tool▁sep｜>/y, // DeepSeek V3.1
  /functions\.([\w-]+):\d+\s*<\|tool_call_argument_begin\|>/y, // Kimi
  /<\|channel\|>commentary to=functions\.([\w-]+)\s*(?:<\|constrain\|>)?(?:json)?<\|message\|>/y, // gpt-oss
];

/** A name, and then each argument between tags. The values are text, which the tool's schema gives a type later. */
const TAGGED = [
  // Qwen3-Coder
  {
    head: /<function=([\w.-]+)>/y,
    argument: /<parameter=([\w-]+)>\n?(.*?)\n?<\/parameter>/sy,
    end: /<\/function>/y,
  },
  // MiniMax
  {
    head: /<invoke name="([\w.-]+)">/y,
    argument: /<parameter name="([\w-]+)">(.*?)<\/parameter>/sy,
    end: /<\/invoke>/y,
  },
  // GLM
  {
    head: /([\w.-]+)(?=\s*<arg_key>)/y,
    argument: /<arg_key>([\w-]+)<\/arg_key>\s*<arg_value>(.*?)<\/arg_value>/sy,
    end: /<\/tool_call>/y,
  },
];

/** The calls that make up the whole of the text. Throws where anything else is in it. */
export function parseCalls(text: string): Written[] {
  const cursor = { text, at: 0 };
  const calls: Written[] = [];
  while (!take(cursor, /$/y)) {
    if (take(cursor, WRAPPER)) continue;
    calls.push(...(take(cursor, /\[/y) ? readList(cursor, /\]/y, readCall) : [readCall(cursor)]));
  }
  return calls;
}

function readCall(cursor: Cursor): Written {
  for (const head of HEADS) {
    const name = take(cursor, head)?.[1];
    if (name) return { name, args: readLiteral(cursor) };
  }
  for (const { head, argument, end } of TAGGED) {
    const name = take(cursor, head)?.[1];
    if (!name) continue;
    const pairs: string[][] = [];
    while (!take(cursor, end)) pairs.push(need(cursor, argument).slice(1));
    // An argument that was left open has swallowed the next, or a whole call.
    if (pairs.some(([, value]) => /<parameter[= ]|<arg_key>/.test(value!))) throw new SyntaxError("Not closed");
    return { name, args: Object.fromEntries(pairs) };
  }
  const name = take(cursor, /([\w.-]+)\(/y)?.[1];
  return name ? { name, args: readPairs(cursor, /=/y, /\)/y) } : fromObject(readLiteral(cursor));
}

/** Hermes, Qwen and most others. An object with more in it, such as a description, is not a call. */
function fromObject(value: unknown): Written {
  const { id: _id, type: _type, function: inner, ...outer } = value as Record<string, unknown>;
  const { name = inner, ...rest } = typeof inner === "object" ? { ...inner, ...outer } : outer;
  const [[key, args] = [""], ...more] = Object.entries(rest);
  if (typeof name !== "string" || more.length > 0 || !/^(arguments|parameters|args|input)$/.test(key))
    throw new SyntaxError("Not a call");
  return { name, args: typeof args === "string" ? parseLiteral(args) : args };
}
