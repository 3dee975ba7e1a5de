import { isTable } from "../../config/layers.ts";
import type { Declared } from "../../config/mcp.ts";
import type { Env, Secrets } from "../../plugin/services.ts";

/** `${NAME}`, `${NAME:-default}`, and the editors' `${env:NAME}`. */
export const VARIABLE = /\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

const isCredential = (name: string, value: string) =>
  /:\/\/[^/]*:[^/]+@/.test(value) ||
  (/(key|token|secret|passw(or)?d|pass|_pat|authorization|cookie)$/i.test(name) && !/^[/~.]/.test(value));

/** Makes a server's credentials known secrets, so that no other server or command inherits them, and the model never sees them. */
export function learnCredentials(
  { env, secrets }: { env: Env; secrets: Pick<Secrets, "learn"> },
  { value }: Pick<Declared, "value">,
): void {
  const learnVariable = (name: unknown) => secrets.learn(String(name), env[String(name)] ?? "");
  const members = (table: unknown) => (isTable(table) ? Object.entries(table) : []);
  for (const [, name = ""] of JSON.stringify(value).matchAll(VARIABLE))
    if (isCredential(name, env[name] ?? "")) learnVariable(name);
  for (const name of [value.env_vars ?? []].flat().map(String))
    if (isCredential(name, env[name] ?? "")) learnVariable(name);
  if (value.bearer_token_env_var) learnVariable(value.bearer_token_env_var);
  for (const [key, name] of members(value.env_http_headers)) if (isCredential(key, "")) learnVariable(name);
  for (const [key, given] of [value.env, value.headers, value.http_headers].flatMap(members)) {
    if (isTable(given)) {
      if (String(given.secretRef).startsWith("env:")) learnVariable(String(given.secretRef).slice(4));
      continue;
    }
    const text = String(given).replace(VARIABLE, (_, name: string, fallback = "") => env[name] || fallback);
    if (isCredential(key, text)) secrets.learn(key, text.replace(/^(Bearer|Basic|Token)( +|$)/i, ""));
  }
}
