import type { APIGatewayProxyEvent, APIGatewayProxyResult, Context } from "aws-lambda";
import { CallAudit } from "../../shared/audit/call-audit.ts";
import type { Key } from "../../shared/contract/replies.ts";
import { httpReply } from "../../shared/http/http-handler.ts";
import { type IncomingRequest, incomingRequestOf, valuesOf } from "../../shared/http/incoming-request.ts";
import { authenticate, type Caller } from "../../shared/projects/callers.ts";
import { ApiError, isRefusal, STATUS_BY_ERROR_TAG } from "../../shared/runtime/errors.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { errorFields } from "../../shared/runtime/telemetry.ts";
import { createTargetGuard } from "../../shared/sending/target-guard.ts";
import { API_TIMEOUT_SECONDS } from "../../shared/topology.ts";
import { createRouter } from "./http/find-route.ts";
import { Query, TOKEN_PARAMETER } from "./http/query.ts";
import { Reply, ROLES_BY_ACCESS } from "./http/route.ts";
import { ROUTES } from "./routes.ts";

/** The rest is for the page of work that is under way by then. */
const WORK_MS = (API_TIMEOUT_SECONDS * 1000) / 2;

async function callerOf(
  services: Services,
  request: IncomingRequest,
): Promise<{ caller: Caller; apiKey: string }> {
  const [authorization = ""] = valuesOf(request.headers, "authorization");
  const apiKey = (
    request.query[TOKEN_PARAMETER]?.[0] ?? /^\s*bearer\s(.*)/i.exec(authorization)?.[1]
  )?.trim();
  const caller = apiKey ? await authenticate(services, apiKey) : undefined;
  if (!apiKey || !caller)
    throw new ApiError("Unauthorized", "The token must be a Duecall API key that is valid");
  if (caller.portal) throw new ApiError("Forbidden", "A portal key cannot make QStash's calls");
  return { caller, apiKey };
}

/** The SDKs know a spent quota by these headers. */
function quotaReply({ message }: ApiError, quota: number | undefined, now: Date): APIGatewayProxyResult {
  const resetAt = Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1);
  const headers = {
    "RateLimit-Limit": `${quota}`,
    "RateLimit-Remaining": "0",
    "RateLimit-Reset": `${resetAt / 1000}`,
  };
  return httpReply(429, { error: message }, headers);
}

export function createHandler(
  services: Services,
): (event: APIGatewayProxyEvent, context: Context) => Promise<APIGatewayProxyResult> {
  const guard = createTargetGuard(services.settings("allowedTargetRanges"));
  const findRoute = createRouter(ROUTES);

  return async (event, { awsRequestId: requestId }) => {
    const stopAt = services.clock.now() + WORK_MS;
    const request = incomingRequestOf(event);
    let known: { signature?: string; quota?: number } = {};
    try {
      const { caller, apiKey } = await callerOf(services, request);
      const { projectId, key, quota } = caller;
      const { route, signature, name, destination } = findRoute(request.method, request.fullPath);
      known = { signature, quota };
      const roles: Key["role"][] = ROLES_BY_ACCESS[route.access];
      if (!roles.includes(key.role))
        throw new ApiError(
          "Forbidden",
          `${signature} needs one of the roles ${roles.join(", ")}, not ${key.role}`,
        );
      const query = new Query(request);
      if (!destination) query.allowOnly(route.parameters ?? []);
      const audit = new CallAudit(services, projectId, { keyId: key.id, keyName: key.name });
      const who = { caller, projectId, apiKey, isAdmin: key.role === "admin" };
      const callerIp = event.requestContext.identity.sourceIp;
      const call = { services, guard, ...who, callerIp, audit, request, query, name, destination, stopAt };
      const reply = await audit.around(() => route.answer(call));
      return reply instanceof Reply ? httpReply(reply.status, reply.json) : httpReply(200, reply ?? {});
    } catch (error) {
      // Nothing else of the call is logged: its path, query, headers and body hold secrets.
      if (!isRefusal(error))
        services.log.error("Request failed", { requestId, path: known.signature, ...errorFields(error) });
      if (!(error instanceof ApiError))
        return httpReply(503, { error: `The call failed and may be repeated (request ${requestId})` });
      if (error.tag === "QuotaExceeded")
        return quotaReply(error, known.quota, new Date(services.clock.now()));
      return httpReply(STATUS_BY_ERROR_TAG[error.tag], { error: error.message });
    }
  };
}
