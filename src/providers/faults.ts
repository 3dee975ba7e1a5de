// From a failure as it arrived to its kind, and one line with its cause and remedy.
import { formatMs, toMs } from "../base/duration.ts";
import { codeOf, messageOf } from "../base/errors.ts";
import { isCertificateError, isLoopback, proxyFor } from "../base/http.ts";
import { parseJson } from "../base/json.ts";
import { inert, oneLine } from "../base/text.ts";
import { ModelError } from "../plugin/model.ts";
import type { ModelFault } from "../protocol/names.ts";
import type { Account, Endpoint } from "./endpoint.ts";
import type { Failure } from "./transport.ts";

export interface Attempt {
  account: Account;
  endpoint: Endpoint;
  url: URL;
  /** The model, unless the request was for a list of them. */
  id?: string;
  /** The service has answered before, so its address is right and it may come back. */
  reached: boolean;
}

const QUOTA =
  /spend_limit_(reached|exceeded)|billing_error|credit balance is too low|insufficient_quota|credit_balance_exhausted|exceeded_current_quota_error|"quotaId":\s*"[^"]*PerDay|limit: 0\b/i;
/** One request is more than a minute's allowance, so only a smaller one can pass. */
const OVER_ALLOWANCE = /request too large.*tokens per min/is;
const RATE_LIMIT = /rate.?limit|too many requests|slow_down|RESOURCE_EXHAUSTED/i;
const OVERFLOW =
  /prompt (is )?too long|context_length_exceeded|exceeds? (the )?(available )?context (window|size|limit)|maximum (context|prompt) length is|input token count.*exceeds the maximum|reduce the length of the messages|exceeded model token limit|context window exceeds limit|exceed_context_size_error|greater than the context length|no user query found in messages/is;
const TOO_LARGE =
  /request_too_large|payload size exceeds|image.{0,80}(exceeds?|too large)|too (many|much) (images|media)|maximum of \d+ PDF pages/is;
const BAD_KEY =
  /authentication_error|permission_error|invalid_api_key|API_KEY_INVALID|API key not valid|incorrect api key/i;
const INVALID = /invalid_request|invalid_prompt|INVALID_ARGUMENT|not_found_error|content_policy/;
const WINDOW =
  /"n_ctx":\s*(\d+)|> (\d+) maximum|maximum (?:context|prompt) length is (\d+)|tokens allowed \((\d+)|model token limit:? (\d+)|context length of (?:only )?(\d+)|context limit: \d+ \+ \d+ > (\d+)/;
const ABOUT_CAP = /max_?(completion_|output_?)?tokens/i;
const MOST_OUTPUT = /> (\d+), which is the maximum|at most (\d+)|(?:less than or equal to|<=) `?(\d+)|\[1, (\d+)\]/;

/** The longest reply that the service takes a request for, if that is why it refused. */
export const namedCap = ({ fault, message }: ModelError): number | undefined =>
  fault === "invalid" && ABOUT_CAP.test(message) ? firstNumber(MOST_OUTPUT, message) : undefined;

const firstNumber = (pattern: RegExp, text: string) => Number(pattern.exec(text)?.slice(1).find(Boolean)) || undefined;

export function explain(failure: Failure, attempt: Attempt): ModelError {
  const { title } = attempt.account.preset;
  switch (failure.kind) {
    case "refused":
      return refused(failure, attempt);
    case "foreign":
      return errorIn(failure.message) ? refused(failure, attempt) : wrongPlace(describe(failure.message), attempt);
    case "cut":
      return new ModelError(
        "network",
        `The reply from ${title} broke off${failure.message && `: ${failure.message}`}.`,
      );
    case "silent": {
      const waited = formatMs(toMs(attempt.account.api.settings.request_timeout));
      return new ModelError("network", `${title} was silent for ${waited}. If it needs longer, raise request_timeout.`);
    }
    default:
      return unreachable(failure, attempt);
  }
}

function kindOf(status: number | undefined, text: string): ModelFault {
  if (status === 402 || QUOTA.test(text)) return "quota";
  if (OVER_ALLOWANCE.test(text)) return "too_large";
  if (status === 429 || RATE_LIMIT.test(text)) return "rate_limit";
  if (OVERFLOW.test(text)) return "overflow";
  if (status === 413 || TOO_LARGE.test(text)) return "too_large";
  if (status === 401 || status === 403 || status === 407 || BAD_KEY.test(text)) return "auth";
  if (status === undefined) return INVALID.test(text) ? "invalid" : "outage";
  // llama.cpp reports a request that its setup can never serve as its own fault.
  if (status === 501 || /--jinja|--mmproj/.test(text)) return "invalid";
  return status === 408 || status === 409 || status >= 500 ? "outage" : "invalid";
}

function refused(failure: Failure, attempt: Attempt): ModelError {
  const { account, endpoint, id } = attempt;
  const { message: text, headers = {} } = failure;
  const error = errorIn(text);
  // Inside a stream, some services give the status as the error's code.
  const status = failure.status ?? (typeof error?.code === "number" && error.code >= 400 ? error.code : undefined);
  // A key may be good for requests and yet not allowed to list models.
  const fault = status === 403 && !id ? "invalid" : kindOf(status, text);
  const words = oneLine(inert(error?.message ?? (isPage(text) ? "" : text)), 400).replace(/\.$/, "");
  if (status && status < 400) return wrongPlace(`a redirect to ${oneLine(headers.location ?? "nowhere")}`, attempt);
  if (status === 407)
    return new ModelError("auth", "The proxy wants a login. Put it in the proxy's URL: http://USER:PASSWORD@HOST.");
  const noSuchModel =
    id && /model/i.test(words) && (status === 404 || /not.{0,12}(exist|found|valid)|unknown model/i.test(words));
  if (fault === "invalid" && (status === 404 || status === 405) && !noSuchModel)
    return wrongPlace(`${status}${words && ` (${oneLine(words, 80)})`}`, attempt);

  const remedy: Partial<Record<ModelFault, string>> = {
    auth: account.trial ? undefined : `Check ${endpoint.keySetting}, or run \`snaffle setup\`.`,
    quota: "Add credit or raise the limit there, or choose another provider with --model.",
    overflow: account.preset.widen && `${account.preset.widen}.`,
    invalid: noSuchModel ? `\`snaffle models ${account.name}\` lists the models on offer.` : undefined,
  };
  const said = `${account.preset.title} ${status ? `answered ${status}` : "failed"}${words && `: ${words}`}.`;
  const advice = headers["x-should-retry"];
  return new ModelError(fault, remedy[fault] ? `${said} ${remedy[fault]}` : said, {
    transient: advice && fault !== "quota" ? advice === "true" : undefined,
    retryAfterMs: delayOf(failure),
    window: fault === "overflow" ? firstNumber(WINDOW, text) : undefined,
  });
}

/** The error in a body, in any of the shapes that servers give it. */
function errorIn(text: string): { message: string; code?: unknown } | undefined {
  type Shape = {
    error?: Shape | string;
    message?: unknown;
    detail?: unknown;
    code?: unknown;
    metadata?: { raw?: unknown };
  };
  const [body] = [parseJson(text)].flat() as (Shape | null | undefined)[];
  const error = body?.error ?? body;
  if (typeof error === "string") return { message: error };
  // OpenRouter keeps the words of the provider behind it in `metadata`.
  const words = [error?.message, error?.detail, error?.metadata?.raw].filter((each) => typeof each === "string");
  return words.length > 0 ? { message: words.join(": "), code: error?.code } : undefined;
}

function delayOf({ headers = {}, message }: Failure): number | undefined {
  const after = headers["retry-after"];
  const delays = [
    Number(headers["retry-after-ms"]),
    Number(after) * 1000,
    Date.parse(after ?? "") - Date.now(),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(message)?.[1]) * 1000,
  ];
  return delays.find((ms) => ms >= 0);
}

const isPage = (text: string) => text.trimStart().startsWith("<");

const describe = (text: string) =>
  isPage(text)
    ? "a web page"
    : parseJson(text)
      ? "one JSON document instead of a stream"
      : `"${oneLine(inert(text), 60)}"`;

function wrongPlace(answer: string, { endpoint, url }: Attempt): ModelError {
  const hint = /\/v\d/.test(endpoint.base.pathname) ? "" : ", which usually ends in /v1";
  const remedy = `Check ${endpoint.urlSetting}${hint}, and that the server speaks the ${endpoint.wire} wire.`;
  return new ModelError("invalid", `${url.origin}${url.pathname} answered with ${answer}. ${remedy}`);
}

function unreachable({ kind, cause }: Failure, { account, endpoint, url, reached }: Attempt): ModelError {
  if (isCertificateError(cause)) {
    const problem = `The certificate of ${url.host} is not accepted: ${oneLine(messageOf(cause))}.`;
    return new ModelError("network", `${problem} For a private authority, set ca_file.`, { transient: false });
  }
  const code = kind === "unconnected" ? "ETIMEDOUT" : (codeOf(cause) ?? "");
  const reasons: Record<string, string> = {
    ECONNREFUSED: "the connection was refused",
    ENOTFOUND: "there is no such host",
    EAI_AGAIN: "its name could not be looked up",
    ETIMEDOUT: "the connection timed out",
    EHOSTUNREACH: "there is no route to it",
    ENETUNREACH: "the network is down",
    EPROTO: "it does not speak https",
    HPE_INVALID_CONSTANT: "it does not speak http",
  };
  const proxy = proxyFor(url, endpoint.network);
  const remedy = proxy
    ? `Check the proxy ${new URL(proxy).host}.`
    : endpoint.vendor
      ? "Check the network, or set proxy."
      : `${isLoopback(url) ? `Start the server, or check` : "Check"} ${endpoint.urlSetting}.`;
  const reason = reasons[code] ?? (code === "ECONNRESET" ? "it closed the connection" : oneLine(messageOf(cause)));
  // Before any answer, these far more often mean a wrong address than an outage.
  return new ModelError("network", `Cannot reach ${account.preset.title} at ${url.origin}: ${reason}. ${remedy}`, {
    transient: reached || !(code in reasons),
  });
}
