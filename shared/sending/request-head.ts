import { carriesBody, type TargetRequest } from "../rules/trigger-input.ts";
import { offeringDecodable } from "./content-codings.ts";
import { percentDecode, type Target } from "./target-url.ts";

const NO_BODY = Buffer.alloc(0);

/** A stored one of these would change how the request is framed or routed. */
const FRAMING_HEADER = /^(?:host|connection|content-length|transfer-encoding|trailer|expect|upgrade)$/i;

function sendsBody({ method, hasBodyWithAnyMethod }: TargetRequest): boolean {
  return hasBodyWithAnyMethod || carriesBody(method);
}

export function bodyToSend(request: TargetRequest): Buffer {
  return sendsBody(request) ? request.body : NO_BODY;
}

/** Names and values in turn: the one form that Node sends in order, with repeats and nothing added. */
export function headersToSend(request: TargetRequest, target: Target): string[] {
  const headers = ["Host", target.hostHeader];
  for (const [name, value] of offeringDecodable(request.headers)) {
    if (!FRAMING_HEADER.test(name)) headers.push(name, value);
  }
  if (target.credentials && !request.headers.some(([name]) => name.toLowerCase() === "authorization")) {
    headers.push("Authorization", `Basic ${btoa(percentDecode(target.credentials))}`);
  }
  // After the stored headers, because Node re-encodes a Content-Disposition that follows it.
  if (sendsBody(request)) headers.push("Content-Length", String(request.body.length));
  headers.push("Connection", "keep-alive");
  return headers;
}
