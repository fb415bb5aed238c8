import * as v from "valibot";
import { CallAudit } from "../audit/call-audit.ts";
import type { Endpoint } from "../contract/endpoint.ts";
import { MAX_BODY_BYTES } from "../contract/size-limits.ts";
import { refuse } from "../rules/refusal.ts";
import { ApiError } from "../runtime/errors.ts";
import { digest } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { type Authorized, authorize } from "./authorize.ts";
import type { IncomingRequest } from "./incoming-request.ts";
import { readJsonBody } from "./json-body.ts";
import { parseFields } from "./parse-fields.ts";
import { shortened } from "./refusals.ts";
import type { Route } from "./routing.ts";
import { API_KEY_HEADER, readTtrHeaders } from "./ttr-headers.ts";

export type Parsed<Schema> = Schema extends v.GenericSchema ? v.InferOutput<Schema> : undefined;

/** A request that passed all that its row in the table asks for. */
export type Call<Row extends Endpoint> = {
  request: IncomingRequest;
  pathValue: string;
  headers: Parsed<Row["headers"]>;
  query: Parsed<Row["query"]>;
  body: Parsed<Row["body"]>;
} & (Row["access"] extends "anyone" ? unknown : Authorized & { audit: CallAudit });

const NO_FIELDS = v.strictObject({});

/** These pick out one customer's triggers, so an unset variable must not come to mean every customer's. */
const NEVER_BLANK = ["tag", "customKey", "triggerId", "recurringId"];

function readBody(endpoint: Endpoint, request: IncomingRequest): unknown {
  const { maxBodyBytes = MAX_BODY_BYTES, body: schema } = endpoint;
  if (request.body.length > maxBodyBytes) {
    const limit = `${maxBodyBytes} (${maxBodyBytes / 2 ** 20} MiB)`;
    throw new ApiError("PayloadTooLarge", `The body is ${request.body.length} bytes; the limit is ${limit}`);
  }
  if (schema === "forwarded") return undefined;
  if (schema) return readJsonBody(schema, request);
  // An option sent to an endpoint that has none, such as dryRun, must not pass unnoticed.
  return request.body.length > 0 ? readJsonBody(NO_FIELDS, request) : undefined;
}

function readQuery({ query: schema = NO_FIELDS }: Endpoint, request: IncomingRequest): unknown {
  if (schema === "ignored") return undefined;
  const given = Object.entries(request.query).flatMap(([name, values]) => {
    const [value = "", repeat] = values ?? [];
    if (repeat !== undefined)
      refuse(`The query parameter ${shortened(name)} was sent more than once`, shortened(name));
    // A form sends the fields that were left blank too.
    const isLeftOut = value === "" && Object.hasOwn(schema.entries, name) && !NEVER_BLANK.includes(name);
    return isLeftOut ? [] : [[name, value]];
  });
  return parseFields(schema, Object.fromEntries(given), "query parameter");
}

export async function checkCall(
  services: Services,
  { name, endpoint, pathValue }: Route,
  request: IncomingRequest,
): Promise<{ audit?: CallAudit }> {
  // Names come before the key, so that a misspelt ttr-api-key is pointed out.
  const { [API_KEY_HEADER]: _apiKey, ...ttrHeaders } = readTtrHeaders(endpoint, request.headers);
  const earlyBody = endpoint.checksBodyBeforeKey && readBody(endpoint, request);
  const authorized = endpoint.access === "anyone" ? undefined : await authorize(services, endpoint, request);
  const call = {
    ...authorized,
    request,
    pathValue,
    headers: endpoint.headers && parseFields(endpoint.headers, ttrHeaders, "header"),
    query: readQuery(endpoint, request),
    body: earlyBody ?? readBody(endpoint, request),
  };
  if (!authorized) return { ...call, audit: undefined };
  const { projectId, key } = authorized.caller;
  const callName = (): string | undefined => {
    const idempotencyKey = ttrHeaders["ttr-idempotency-key"];
    return idempotencyKey && digest(name, pathValue, key.id, key.name, idempotencyKey, request.body);
  };
  const audit = new CallAudit(services, projectId, { keyId: key.id, keyName: key.name }, callName);
  return Object.assign(call, { audit });
}
