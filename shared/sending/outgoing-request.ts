import manifest from "../../package.json" with { type: "json" };
import type { HeaderList, TargetRequest } from "../rules/trigger-input.ts";
import type { Random } from "../runtime/random.ts";
import { bodyToSend } from "./request-head.ts";
import { type ScopedSecret, secretsFor, signatureHeaders } from "./signing.ts";

/** Common firewall rules, AWS WAF's among them, refuse a request that has no `User-Agent`. */
export const USER_AGENT = `Duecall/${manifest.version}`;

const SIGNATURE_HEADER = /^webhook-(?:id|timestamp|signature)$/i;

export interface AttemptDetails {
  /** All that the project has by prefix. */
  secrets: ScopedSecret[];
  /** Those of the trigger's tags, which come first. */
  tagSecrets?: string[];
  /** They take the place of any stored ones with their names. */
  ownHeaders?: HeaderList;
  webhookId: string;
  /** A random one by default. */
  traceId?: string;
  now: number;
  random: Random;
}

function headerValue(headers: HeaderList, lowerCaseName: string): string | undefined {
  return headers.find(([name]) => name.toLowerCase() === lowerCaseName)?.[1].trim();
}

/** An empty one is how a request asks for none. */
function withUserAgent(headers: HeaderList): HeaderList {
  if (headerValue(headers, "user-agent") === undefined) return [...headers, ["User-Agent", USER_AGENT]];
  return headers.filter(([name, value]) => name.toLowerCase() !== "user-agent" || value.trim() !== "");
}

/** `own` take the place of any headers with their names. */
export function withReplaced(headers: HeaderList, own: HeaderList): HeaderList {
  return [...headers.filter(([name]) => headerValue(own, name.toLowerCase()) === undefined), ...own];
}

function traceHeaders({ traceId, random }: AttemptDetails): HeaderList {
  const ids = random.bytes(24).toString("hex");
  const traceAndSpan = `${traceId ?? ids.slice(0, 32)}-${ids.slice(32)}`;
  // Marked as sampled, or a target that follows its caller's decision would trace none of these requests.
  return [
    ["traceparent", `00-${traceAndSpan}-01`],
    ["b3", `${traceAndSpan}-1`],
  ];
}

/** The request's own id is kept. Its own timestamp is not, since verifiers refuse an old one. */
function withSignature(request: TargetRequest, attempt: AttemptDetails): HeaderList {
  const { headers } = request;
  const secrets = attempt.tagSecrets?.length ? attempt.tagSecrets : secretsFor(request.url, attempt.secrets);
  if (secrets.length === 0 || headerValue(headers, "webhook-signature") !== undefined) return headers;
  const webhookId = headerValue(headers, "webhook-id") || attempt.webhookId;
  return [
    ...headers.filter(([name]) => !SIGNATURE_HEADER.test(name)),
    ...signatureHeaders(secrets, webhookId, attempt.now, bodyToSend(request)),
  ];
}

/** The stored request with what each attempt adds: a user agent, its own headers, a new trace and, under a secret, a signature. */
export function outgoingRequest(stored: TargetRequest, attempt: AttemptDetails): TargetRequest {
  const own = [...(attempt.ownHeaders ?? []), ...traceHeaders(attempt)];
  const request = { ...stored, headers: withReplaced(withUserAgent(stored.headers), own) };
  return { ...request, headers: withSignature(request, attempt) };
}
