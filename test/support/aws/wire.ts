/** Calls and replies as the services' protocols carry them. */
import type { Endpoint, EndpointReply, EndpointRequest } from "../../../lib/local/aws/endpoint.ts";
import { assumedRoleReply, stsErrorReply } from "../../../lib/local/aws/sts.ts";
import type { AwsService } from "../../../shared/runtime/aws-clients.ts";

export interface AwsCall {
  service: AwsService;
  operation: string;
  /** The request's JSON, so DynamoDB values are typed: `{ S: "text" }`. */
  input;
  /** As it came. For DynamoDB and SQS `input` counts, since the strict layer rewrites it. */
  request?: EndpointRequest;
}

export interface AwsReply {
  status: number;
  body;
  /** The exception's name. */
  error?: string;
  readUnits?: number;
  writeUnits?: number;
}

export type Engine = (call: AwsCall) => AwsReply | Promise<AwsReply>;

export const success = (body = {}, status = 200): AwsReply => ({ status, body });

export const failure = (error: string, message: string, status = 400): AwsReply => ({
  status,
  error,
  body: { __type: error, message, Message: message },
});

const SCHEDULE_OPERATIONS = { POST: "CreateSchedule", DELETE: "DeleteSchedule" };
const JSON_TARGETS = { dynamodb: "DynamoDB_20120810", sqs: "AmazonSQS" };
const JSON_CONTENT = { "content-type": "application/x-amz-json-1.0" };

export function decodeCall(service: AwsService, request: EndpointRequest): AwsCall {
  const { method, path, query, headers, body } = request;
  const nameInPath = (position: number) => decodeURIComponent(path.split("/")[position] ?? "");
  if (service === "lambda") {
    const input = {
      FunctionName: nameInPath(3),
      InvocationType: headers["x-amz-invocation-type"],
      Payload: body,
    };
    return {
      service,
      operation: path.endsWith("/invocations") ? "Invoke" : `${method} ${path}`,
      input,
      request,
    };
  }
  if (service === "sts") {
    const input = Object.fromEntries(new URLSearchParams(body));
    return { service, operation: input.Action, input, request };
  }
  const json = body ? JSON.parse(body) : {};
  if (service === "scheduler") {
    const input = { Name: nameInPath(2), GroupName: query.groupName, ...json };
    return { service, operation: SCHEDULE_OPERATIONS[method] ?? `${method} ${path}`, input, request };
  }
  const operation = headers["x-amz-target"].split(".")[1];
  return service in JSON_TARGETS
    ? { service, operation, input: json }
    : { service, operation, input: json, request };
}

function encodeCall({ service, operation, input, request }: AwsCall): EndpointRequest {
  const headers = { ...JSON_CONTENT, "x-amz-target": `${JSON_TARGETS[service]}.${operation}` };
  return request ?? { method: "POST", path: "/", query: {}, headers, body: JSON.stringify(input) };
}

export function encodeReply({ status, body, error }: AwsReply, service?: AwsService): EndpointReply {
  if (service === "sts") return error ? stsErrorReply(status, error) : assumedRoleReply(body.session);
  return {
    status,
    headers: { ...JSON_CONTENT, ...(error && { "x-amzn-errortype": error }) },
    body: JSON.stringify(body),
  };
}

function decodeReply({ status, headers, body: text }: EndpointReply): AwsReply {
  const body = text ? JSON.parse(text) : {};
  if (status < 300) return success(body, status);
  const type = headers["x-amzn-errortype"] ?? body.__type ?? "UnknownError";
  return { status, body, error: type.split(":")[0].split("#").at(-1) };
}

export const engineOf =
  (endpoint: Endpoint): Engine =>
  async (call) =>
    decodeReply(await endpoint(encodeCall(call)));

/** DynamoDB Local, or any other server that doesn't verify signatures. */
export function remoteEngine(url: string, service: AwsService): Engine {
  const scope = `local/20300101/us-east-1/${service}/aws4_request`;
  return engineOf(async ({ method, path, query, headers, body }) => {
    const { host: _host, "content-length": _length, connection: _connection, ...kept } = headers;
    const authorization = `AWS4-HMAC-SHA256 Credential=${scope}, SignedHeaders=host, Signature=0`;
    const response = await fetch(new URL(`${path}?${new URLSearchParams(query)}`, url), {
      method,
      headers: { ...kept, authorization, "x-amz-date": "20300101T000000Z" },
      body: body || undefined,
    });
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      body: await response.text(),
    };
  });
}
