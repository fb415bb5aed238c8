import * as v from "valibot";
import type { Fetched } from "../model/access-token.ts";
import { isTruncated, type TargetResponse } from "../model/response.ts";
import { kindOfStatus } from "../rules/answers.ts";
import type { CredentialValues } from "../rules/credential-kinds.ts";
import { TOKEN_TIMEOUT_SECONDS } from "../rules/timings/tokens.ts";
import type { HeaderList, TargetRequest } from "../rules/trigger-input.ts";
import type { Clock } from "../runtime/clock.ts";
import { jsonIn } from "../runtime/json.ts";
import { maskSecrets } from "../sending/mask-secrets.ts";
import { USER_AGENT } from "../sending/outgoing-request.ts";
import { secretsInUrl } from "../sending/request-secrets.ts";
import type { Sender, SendResult } from "../sending/sender.ts";
import { parseTarget } from "../sending/target-url.ts";

/** The client credentials grant. Section numbers are those of RFC 6749. */

export type OAuthClient = CredentialValues<"oauth2">;

const MOST_QUOTED_CHARACTERS = 200;

/** 5.1. Servers have many names for a Bearer token, or leave it out. Some give the lifetime as text. */
const TokenReply = v.object(
  {
    access_token: v.pipe(v.string("has no access_token"), v.regex(/^[!-~]+$/, "has no valid access_token")),
    token_type: v.nullish(
      v.pipe(
        v.unknown(),
        v.transform(String),
        v.regex(/^(?!\s*(?:dpop|mac)\s*$)/i, "has a DPoP or MAC token, which can't be sent as Bearer"),
      ),
    ),
    expires_in: v.nullish(
      v.pipe(v.unknown(), v.transform(Number), v.number("has an expires_in that is not a number")),
    ),
  },
  "has no access_token",
);

/** 5.2 */
const ErrorReply = v.object({ error: v.string(), error_description: v.fallback(v.string(), "") });

/** 2.3.1: each half is form-encoded before the two are joined. */
function basicAuthorization({ clientId, clientSecret }: OAuthClient): string {
  return `Basic ${btoa(new URLSearchParams([[clientId, clientSecret]]).toString().replace("=", ":"))}`;
}

/** 4.4.2 */
function tokenRequest(client: OAuthClient, isSecretInBody: boolean): TargetRequest {
  const form = new URLSearchParams({ grant_type: "client_credentials" });
  if (client.scope) form.set("scope", client.scope);
  if (client.audience) form.set("audience", client.audience);
  const headers: HeaderList = [
    ["Content-Type", "application/x-www-form-urlencoded"],
    ["Accept", "application/json"],
    ["User-Agent", USER_AGENT],
  ];
  if (isSecretInBody) {
    form.set("client_id", client.clientId);
    form.set("client_secret", client.clientSecret);
  } else {
    headers.push(["Authorization", basicAuthorization(client)]);
  }
  return { method: "POST", url: client.tokenUrl, headers, body: Buffer.from(form.toString()) };
}

function errorIn({ body }: TargetResponse): v.InferOutput<typeof ErrorReply> | undefined {
  const parsed = v.safeParse(ErrorReply, jsonIn(body));
  return parsed.success ? parsed.output : undefined;
}

/** Of the server's answer only the two error fields are quoted: the rest may hold a token. */
function tokenIn(result: SendResult, client: OAuthClient, wantsSecretInBody: boolean): Fetched {
  const failure = (errorMessage: string): Fetched => ({ errorMessage });
  if (result.kind !== "response")
    return failure(result.kind === "failure" ? result.errorMessage : "not asked");
  const { status, body } = result.response;
  const error = errorIn(result.response);
  if (error) {
    const text = [error.error, error.error_description].filter(Boolean).join(": ").replace(/\s+/g, " ");
    const secrets = [client.clientSecret, basicAuthorization(client), ...secretsInUrl(client.tokenUrl)];
    const quoted = maskSecrets(text, secrets);
    return failure(`it answered ${status} (${quoted.slice(0, MOST_QUOTED_CHARACTERS)})`);
  }
  if (kindOfStatus(status) !== "success") return failure(`it answered ${status}`);
  const json = jsonIn(body);
  if (json === undefined) {
    return failure(isTruncated(result.response) ? "its answer is too long" : "its answer is not JSON");
  }
  const reply = v.safeParse(TokenReply, json);
  if (!reply.success) return failure(`its answer ${reply.issues[0].message}`);
  const { access_token: value, expires_in: expiresIn } = reply.output;
  return { value, expiresInSeconds: expiresIn ?? undefined, wantsSecretInBody };
}

function isRefusal(result: SendResult): boolean {
  if (result.kind !== "response") return false;
  return [400, 401].includes(result.response.status) || errorIn(result.response)?.error === "invalid_client";
}

/**
 * Every server must take Basic authentication, yet many skip its decoding or read only the body.
 * So a client that is turned down in any way asks once more, with its secret in the body.
 */
export async function requestToken(
  sender: Sender,
  clock: Clock,
  client: OAuthClient,
  wantsSecretInBody = false,
): Promise<Fetched> {
  const ask = (isSecretInBody: boolean, timeoutSeconds: number): Promise<SendResult> =>
    sender.send({
      request: tokenRequest(client, isSecretInBody),
      timeoutSeconds,
      notBefore: 0,
      mayWrite: () => true,
      onFlushed() {},
      onStatus() {},
    });
  const startedAt = clock.now();
  const first = await ask(wantsSecretInBody, TOKEN_TIMEOUT_SECONDS);
  const secondsLeft = TOKEN_TIMEOUT_SECONDS - Math.ceil((clock.now() - startedAt) / 1000);
  const fetched = tokenIn(first, client, wantsSecretInBody);
  if (!("errorMessage" in fetched)) return fetched;
  const errorMessage = `No OAuth 2 token from ${parseTarget(client.tokenUrl)?.hostHeader}: ${fetched.errorMessage}`;
  if (wantsSecretInBody || !isRefusal(first) || secondsLeft < 1) return { errorMessage };
  const second = tokenIn(await ask(true, secondsLeft), client, true);
  if (!("errorMessage" in second)) return second;
  // Either answer may be the one that names the cause.
  const other =
    second.errorMessage === fetched.errorMessage
      ? ""
      : `. With the secret in the body, ${second.errorMessage}`;
  return { errorMessage: errorMessage + other };
}
