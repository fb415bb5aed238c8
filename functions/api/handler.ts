import type { APIGatewayProxyEvent, APIGatewayProxyResult } from "aws-lambda";
import { API_ENDPOINTS } from "../../shared/contract/api-endpoints.ts";
import { openApiDocument } from "../../shared/contract/openapi.ts";
import { createHttpHandler, type HttpHandler, httpReply } from "../../shared/http/http-handler.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { ackOperations } from "./ack-operations.ts";
import { alertOperations } from "./alert-operations.ts";
import { changeOperations } from "./change-operations.ts";
import { flowOperations } from "./flow-operations.ts";
import { withPortalConfined } from "./portal-operations.ts";
import { projectOperations } from "./project-operations.ts";
import { qstashKeyOperations } from "./qstash-key-operations.ts";
import { secretOperations } from "./secret-operations.ts";
import { teamOperations } from "./team-operations.ts";
import { triggerOperations } from "./trigger-operations.ts";

/** The request context's path is the one with the stage or base path in it. */
function leadToDashboard({ event }: { event: APIGatewayProxyEvent }): APIGatewayProxyResult | undefined {
  if (event.resource !== "/" || !["GET", "HEAD"].includes(event.httpMethod)) return undefined;
  const prefix = event.requestContext.path.split("/").filter(Boolean);
  return httpReply(302, undefined, { Location: `/${[...prefix, "dashboard"].join("/")}/` });
}

export function createHandler(services: Services): HttpHandler {
  return createHttpHandler(
    services,
    API_ENDPOINTS,
    withPortalConfined(services, {
      ...triggerOperations(services),
      ...changeOperations(services),
      ...projectOperations(services),
      ...flowOperations(services),
      ...secretOperations(services),
      ...qstashKeyOperations(services),
      ...alertOperations(services),
      ...ackOperations(services),
      ...teamOperations(services),
      getOpenApi: async ({ request }) => openApiDocument(request.fullPath.replace(/\/openapi\.json\/?$/, "")),
    }),
  ).before(leadToDashboard);
}
