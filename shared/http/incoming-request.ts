import type { APIGatewayProxyEvent } from "aws-lambda";
import type { HeaderList } from "../rules/trigger-input.ts";

export interface IncomingRequest {
  method: string;
  /** Without the stage or base path, and still percent-encoded, as a REST API delivers it. */
  path: string;
  /** As the caller wrote it, with the stage or base path. */
  fullPath: string;
  /** Already percent-decoded by API Gateway. */
  query: Record<string, string[] | undefined>;
  headers: HeaderList;
  body: Buffer;
}

/** `event.path` holds a custom domain's base path but no stage, so the path is rebuilt from the resource. */
export function incomingRequestOf(event: APIGatewayProxyEvent): IncomingRequest {
  return {
    method: event.httpMethod,
    path: event.resource.replace("{proxy+}", () => event.pathParameters?.proxy ?? ""),
    fullPath: event.requestContext.path,
    query: event.multiValueQueryStringParameters ?? {},
    headers: Object.entries(event.multiValueHeaders ?? {}).flatMap(([name, values = []]) =>
      values.map((value): HeaderList[number] => [name, asBytes(value)]),
    ),
    body: Buffer.from(event.body ?? "", event.isBase64Encoded ? "base64" : "utf8"),
  };
}

/** A character past Latin-1 shows that the gateway read the value as UTF-8. */
export function asBytes(value: string): string {
  return /[\u0100-\uffff]/.test(value) ? Buffer.from(value).toString("latin1") : value;
}

export function valuesOf(headers: HeaderList, lowerCaseName: string): string[] {
  return headers.filter(([name]) => name.toLowerCase() === lowerCaseName).map(([, value]) => value);
}

/** The API's URL as the caller reached it, with its stage or base path. */
export function apiUrlOf({ headers, path, fullPath }: IncomingRequest): string {
  const [[scheme = "https"], [host]] = [valuesOf(headers, "x-forwarded-proto"), valuesOf(headers, "host")];
  return `${scheme}://${host}${fullPath.slice(0, fullPath.lastIndexOf(path))}`;
}
