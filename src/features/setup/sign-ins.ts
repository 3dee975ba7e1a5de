// The services that document browser sign-in for third-party tools. Neither needs another product's client id.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { UserError } from "../../base/errors.ts";
import type { Network } from "../../base/http.ts";
import { type StoredSecret, storedSecrets } from "../../config/secret-store.ts";
import { changeStore } from "../../config/store.ts";
import { post, toStored } from "../../config/tokens.ts";
import type { Places } from "../../plugin/services.ts";

/** One authorization with PKCE. */
export interface Attempt {
  places: Places;
  network: Network;
  site: string;
  port: number;
  state: string;
  verifier: string;
  challenge: string;
}

export interface Flow {
  /** Where the browser is sent. */
  url: string;
  /** Whether the browser's return belongs to this attempt. */
  owns(returned: URL): boolean;
  exchange(code: string, returned: URL): Promise<StoredSecret>;
}

interface SignIn {
  site: string;
  summary: string;
  label: string;
  detail: string;
  /** The service takes no API key. */
  only?: boolean;
  begin(attempt: Attempt): Flow | Promise<Flow>;
}

/** https://openrouter.ai/docs/guides/overview/auth/oauth */
function openRouter({ site, port, state, verifier, challenge, network }: Attempt): Flow {
  // The service has no `state` parameter, so the path carries it.
  const query = {
    callback_url: `http://localhost:${port}/${state}`,
    code_challenge: challenge,
    code_challenge_method: "S256",
  };
  return {
    url: `${site}/auth?${new URLSearchParams(query)}`,
    owns: ({ pathname }) => pathname === `/${state}`,
    async exchange(code) {
      const { key } = await post(
        `${site}/api/v1/auth/keys`,
        { code, code_verifier: verifier, code_challenge_method: "S256" },
        network,
      );
      if (typeof key !== "string") throw new UserError("OpenRouter answered without a key.");
      return { value: key };
    },
  };
}

const RESOURCE = "https://api.openai.com/v1";
const PLAN_SCOPE = "chatgpt.tokens.use.direct";

/** OpenAI asks for one random id that stays the same for each installation. */
const hostId = ({ home }: Places) =>
  changeStore<string, string>(join(home, "host.json"), (ids) =>
    ids.set("openai", ids.get("openai") ?? `urn:uuid:${randomUUID()}`).get("openai")!,
  );

/** https://developers.openai.com/siwc/token-sharing-open-source/sign-in */
async function chatGpt({ places, site, port, state, verifier, challenge, network }: Attempt): Promise<Flow> {
  // The first sign-in registers a client for this user, and later ones use it again.
  const registered = storedSecrets(places).get("chatgpt")?.renewal?.form.client_id;
  const redirect_uri = `http://127.0.0.1:${port}/auth/callback`;
  const query = {
    ...(registered ? { client_id: registered } : { client_id: "dynamic_agent_client", agent_name_hint: "snaffle" }),
    ext_agent_host_id: await hostId(places),
    response_type: "code",
    redirect_uri,
    resource: RESOURCE,
    scope: `openid profile email offline_access resource.invoke ${PLAN_SCOPE}`,
    state,
    nonce: randomUUID(),
    code_challenge: challenge,
    code_challenge_method: "S256",
  };
  return {
    url: `${site}/api/accounts/authorize?${new URLSearchParams(query as Record<string, string>)}`,
    owns: ({ searchParams }) => searchParams.get("state") === state,
    async exchange(code, { searchParams }) {
      const url = `${site}/api/accounts/oauth/token`;
      const form = { client_id: registered ?? searchParams.get("client_id") ?? "", resource: RESOURCE };
      const grant = { ...form, grant_type: "authorization_code", code, code_verifier: verifier, redirect_uri };
      const answer = await post(url, new URLSearchParams(grant), network);
      if (!String(answer.scope).split(" ").includes(PLAN_SCOPE))
        throw new UserError(
          "This sign-in may not use a ChatGPT plan. It takes Plus or Pro, and your consent on the page.",
        );
      return toStored(answer, { url, form });
    },
  };
}

export const SIGN_INS: Record<string, SignIn | undefined> = Object.assign(Object.create(null), {
  openrouter: {
    site: "https://openrouter.ai",
    summary: "sign in with your browser, or paste a key",
    label: "Sign in with OpenRouter",
    detail: "makes a key in your account",
    begin: openRouter,
  },
  chatgpt: {
    site: "https://auth.openai.com",
    summary: "sign in with your browser to use a Plus or Pro plan",
    label: "Continue with ChatGPT",
    detail: "requests count against your plan; manage that at chatgpt.com/settings/usage",
    only: true,
    begin: chatGpt,
  },
} satisfies Record<string, SignIn>);
