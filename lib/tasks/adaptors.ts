import type { Handler } from "./handler.ts";
import { bytesOfBase64, headersOf } from "./signature.ts";

/** For servers that have no web `Request` of their own. These know them by shape, and import nothing. */

/** The handler goes by the body, whatever the URL. */
const ANY_URL = "http://localhost/";

function requestOf(
  method: string,
  headers: Headers,
  body: RequestInit["body"],
  signal?: AbortSignal,
): Request {
  const init = { method, headers, signal, duplex: "half" as const };
  return new Request(ANY_URL, method === "POST" ? { ...init, body } : init);
}

interface NodeRequest extends AsyncIterable<Uint8Array> {
  method?: string | undefined;
  headers: Record<string, string | string[] | undefined>;
  readableEnded: boolean;
  /** What a body parser has left. */
  body?: unknown;
}

interface NodeResponse {
  writeHead(status: number, headers: Record<string, string>): unknown;
  end(body: string): unknown;
  once(event: "close", listener: () => void): unknown;
}

function bodyOf(request: NodeRequest): RequestInit["body"] {
  const { body, readableEnded } = request;
  if (readableEnded) {
    // A task's body was written by JSON.stringify, so parsing and writing it again gives the bytes that were signed.
    return typeof body === "string" || body instanceof Uint8Array ? (body as string) : JSON.stringify(body);
  }
  const chunks = request[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(stream) {
      const { done, value } = await chunks.next();
      if (done) stream.close();
      else stream.enqueue(value);
    },
  });
}

/** For `node:http` and Express, with or without a body parser ahead of it. */
export function forNode(handler: Handler): (request: NodeRequest, response: NodeResponse) => Promise<void> {
  return async (request, response) => {
    const closed = new AbortController();
    let isAnswered = false;
    response.once("close", () => isAnswered || closed.abort());
    const answer = await Promise.resolve()
      .then(() =>
        handler(
          requestOf(request.method ?? "GET", headersOf(request.headers), bodyOf(request), closed.signal),
        ),
      )
      .catch((error) => {
        // node:http would end the process for a rejection, and a caller who hangs up causes one.
        if (!closed.signal.aborted) console.error(error);
        return new Response(null, { status: 500 });
      });
    isAnswered = true;
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    response.end(await answer.text());
  };
}

export interface LambdaEvent {
  httpMethod?: string;
  requestContext?: { http?: { method: string } } | object;
  headers?: Record<string, string | undefined> | null;
  body?: string | null;
  isBase64Encoded?: boolean;
}

export interface LambdaResult {
  statusCode: number;
  headers: Record<string, string>;
  body: string;
}

/** For a function URL or API Gateway. Lambda freezes after its answer, so it cannot run long tasks. */
export function forLambda(handler: Handler): (event: LambdaEvent) => Promise<LambdaResult> {
  return async ({ httpMethod, requestContext = {}, headers, body, isBase64Encoded }) => {
    const method = httpMethod ?? (requestContext as { http?: { method: string } }).http?.method ?? "GET";
    const bytes = isBase64Encoded ? bytesOfBase64(body ?? "") : body;
    const answer = await handler(requestOf(method, headersOf(headers ?? {}), bytes));
    return {
      statusCode: answer.status,
      headers: Object.fromEntries(answer.headers),
      body: await answer.text(),
    };
  };
}
