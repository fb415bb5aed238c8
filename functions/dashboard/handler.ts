import type { APIGatewayProxyEvent, APIGatewayProxyResult } from "aws-lambda";
import { type ErrorTag, STATUS_BY_ERROR_TAG } from "../../shared/runtime/errors.ts";
import { ASSETS_FOLDER, type BuiltFile, readBuiltFiles } from "./built-files.ts";

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  // With no policy allowed, the browser refuses to turn any string into markup.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

const SECURITY_HEADERS = {
  "Content-Security-Policy": `${CONTENT_SECURITY_POLICY}; frame-ancestors 'none'`,
  "Cross-Origin-Opener-Policy": "same-origin",
  "Referrer-Policy": "no-referrer",
  "X-Content-Type-Options": "nosniff",
};

/** A customer's page stands in the frame of any application. The script shows no other page in a frame. */
const PORTAL_PATH = /\/dashboard\/portal\/?$/;
const PORTAL_HEADERS = { ...SECURITY_HEADERS, "Content-Security-Policy": CONTENT_SECURITY_POLICY };

/** An asset's name holds a hash of its content, and the page names the current assets. */
const ASSET_CACHING = "public, max-age=31536000, immutable";
const PAGE_CACHING = "no-cache";

/** The page refers to its assets relatively, so they are asked for below whichever path it was loaded from. */
const ASSET_PATH = new RegExp(`/${ASSETS_FOLDER}/([^/]+)$`);

function acceptsGzip(event: APIGatewayProxyEvent): boolean {
  return Object.entries(event.multiValueHeaders ?? {})
    .flatMap(([name, values]) => (name.toLowerCase() === "accept-encoding" ? (values ?? []) : []))
    .flatMap((value) => value.toLowerCase().replaceAll(" ", "").split(","))
    .map((coding) => coding.split(";q="))
    .some(([name, weight = "1"]) => name === "gzip" && Number(weight) > 0);
}

function fileReply(event: APIGatewayProxyEvent, file: BuiltFile, caching: string): APIGatewayProxyResult {
  const isGzipped = acceptsGzip(event);
  const bytes = isGzipped ? file.gzippedBytes : file.bytes;
  return {
    statusCode: 200,
    headers: {
      ...(PORTAL_PATH.test(event.path) ? PORTAL_HEADERS : SECURITY_HEADERS),
      "Content-Type": file.contentType,
      "Cache-Control": caching,
      Vary: "Accept-Encoding",
      ...(isGzipped && { "Content-Encoding": "gzip" }),
    },
    body: event.httpMethod === "HEAD" ? "" : bytes.toString("base64"),
    isBase64Encoded: true,
  };
}

function refusal(tag: ErrorTag, message: string): APIGatewayProxyResult {
  return {
    statusCode: STATUS_BY_ERROR_TAG[tag],
    headers: {
      ...SECURITY_HEADERS,
      "Content-Type": "application/json",
      "Cache-Control": "no-store",
      Allow: "GET, HEAD",
    },
    body: JSON.stringify({ _tag: tag, message }),
  };
}

/** Serves the built pages. They hold no data, so they need no key: the browser sends that to the API. */
export function createHandler(
  pagesDirectory: string,
): (event: APIGatewayProxyEvent) => Promise<APIGatewayProxyResult> {
  const { page, assetsByName } = readBuiltFiles(pagesDirectory);
  return async (event) => {
    if (event.httpMethod !== "GET" && event.httpMethod !== "HEAD") {
      return refusal("MethodNotAllowed", "The dashboard answers only GET and HEAD");
    }
    const assetName = ASSET_PATH.exec(event.path)?.[1];
    // Any other path is one of the page's own routes.
    if (assetName === undefined) return fileReply(event, page, PAGE_CACHING);
    const asset = assetsByName.get(assetName);
    return asset ? fileReply(event, asset, ASSET_CACHING) : refusal("NotFound", "No such dashboard file");
  };
}
