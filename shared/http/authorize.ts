import type { Endpoint } from "../contract/endpoint.ts";
import { keyNeededFor, mayCall, mayDryRun, portalMayCall } from "../contract/key-roles.ts";
import { authenticate, type Caller } from "../projects/callers.ts";
import { ApiError } from "../runtime/errors.ts";
import type { Services } from "../runtime/services.ts";
import { type IncomingRequest, valuesOf } from "./incoming-request.ts";
import { asksForDryRun } from "./json-body.ts";
import { API_KEY_HEADER } from "./ttr-headers.ts";

export interface Authorized {
  caller: Caller;
  apiKey: string;
}

/** With `ttr-api-key` present, `Authorization` belongs to the target and is not looked at. */
export async function authorize(
  services: Services,
  endpoint: Endpoint,
  request: IncomingRequest,
): Promise<Authorized> {
  const { headers } = request;
  const [ownHeader] = valuesOf(headers, API_KEY_HEADER);
  const [authorization = ""] = valuesOf(headers, "authorization");
  const apiKey = (ownHeader ?? /^\s*bearer\s(.*)/i.exec(authorization)?.[1])?.trim();
  if (!apiKey) {
    throw new ApiError("Unauthorized", `Send an API key in ${API_KEY_HEADER}, or as Authorization: Bearer`);
  }
  const caller = await authenticate(services, apiKey);
  if (!caller) {
    const header = ownHeader === undefined ? "Authorization" : API_KEY_HEADER;
    throw new ApiError("Unauthorized", `The API key in ${header} is unknown, revoked or expired`);
  }
  const { role } = caller.key;
  const isAllowed = caller.portal
    ? portalMayCall(caller.portal, endpoint)
    : mayCall(role, endpoint) || (mayDryRun(role, endpoint) && asksForDryRun(request));
  if (!isAllowed) {
    const call = endpoint.methods.length === 1 ? `${endpoint.methods[0]} ${endpoint.path}` : endpoint.path;
    throw new ApiError(
      "Forbidden",
      `${call} needs ${keyNeededFor(endpoint)}, and this is a ${caller.portal ? "portal" : role} key`,
    );
  }
  return { caller, apiKey };
}
