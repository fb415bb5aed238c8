import middy, { type MiddyfiedHandler } from "@middy/core";
import type { APIGatewayProxyEvent, APIGatewayProxyResult, Context } from "aws-lambda";
import type { Endpoints } from "../contract/endpoint.ts";
import { ApiError, STATUS_BY_ERROR_TAG } from "../runtime/errors.ts";
import type { Services } from "../runtime/services.ts";
import { errorFields } from "../runtime/telemetry.ts";
import { type Call, checkCall, type Parsed } from "./checked-call.ts";
import { incomingRequestOf } from "./incoming-request.ts";
import { createRouter, MethodNotAllowedError } from "./routing.ts";

export type HttpHandler = MiddyfiedHandler<APIGatewayProxyEvent, APIGatewayProxyResult, Error, Context>;

/** What to do for each row of a table. The row's schemas type both the call and the reply. */
export type Operations<Table extends Endpoints> = {
  [Name in keyof Table]: (call: Call<Table[Name]>) => Promise<Parsed<Table[Name]["reply"]>>;
};

export function httpReply(
  statusCode: number,
  json?: unknown,
  headers: Record<string, string> = {},
): APIGatewayProxyResult {
  return {
    statusCode,
    headers: {
      ...(json === undefined ? {} : { "Content-Type": "application/json" }),
      "Cache-Control": "no-store",
      "X-Content-Type-Options": "nosniff",
      ...headers,
    },
    body: json === undefined ? "" : JSON.stringify(json),
    isBase64Encoded: false,
  };
}

function refusalReply(error: ApiError): APIGatewayProxyResult {
  const headers: Record<string, string> = {};
  if (error instanceof MethodNotAllowedError) headers.Allow = error.allowed;
  if (error.tag === "Unavailable") headers["Retry-After"] = "1";
  const { tag, message, field } = error;
  return httpReply(STATUS_BY_ERROR_TAG[tag], { _tag: tag, message, field }, headers);
}

export function createHttpHandler<Table extends Endpoints>(
  services: Services,
  endpoints: Table,
  operations: Operations<Table>,
): HttpHandler {
  const routeOf = createRouter(endpoints);
  // checkCall builds each call from the same row that types its operation.
  const operationsByName = operations as Record<string, (call: object) => Promise<unknown>>;

  return middy<APIGatewayProxyEvent, APIGatewayProxyResult>({ timeoutEarlyInMillis: 0 })
    .onError((invocation) => {
      const { error, event, context } = invocation;
      const refusal =
        error instanceof ApiError
          ? error
          : new ApiError(
              "Unavailable",
              `The call failed and may be repeated (request ${context.awsRequestId})`,
            );
      if (refusal.tag === "Unavailable") {
        // Nothing else of the event is logged: its headers, query and body hold secrets.
        services.log.error("Request failed", {
          requestId: context.awsRequestId,
          method: event.httpMethod,
          // People put a key where its id belongs, and a job's URL is a key.
          path: incomingRequestOf(event).path.replace(/(ttr_|\/ack\/)[\w.-]+/g, "$1***"),
          ...errorFields(refusal.cause ?? error),
        });
      }
      invocation.response = refusalReply(refusal);
    })
    .handler(async (event) => {
      const request = incomingRequestOf(event);
      const route = routeOf(request);
      const call = await checkCall(services, route, request);
      const operate = async (): Promise<unknown> => operationsByName[route.name]?.(call);
      const reply = await (call.audit ? call.audit.around(operate) : operate());
      return httpReply(route.endpoint.reply ? 200 : 204, reply);
    });
}
