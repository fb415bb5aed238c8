import { Sha256 } from "@smithy/core/checksum";
import { escapeUri } from "@smithy/core/protocols";
import { SignatureV4 } from "@smithy/signature-v4";
import type { TargetRequest } from "../rules/trigger-input.ts";
import { withReplaced } from "../sending/outgoing-request.ts";
import { bodyToSend } from "../sending/request-head.ts";
import { percentDecode, requireTarget } from "../sending/target-url.ts";

export interface AwsKeys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

/** These must be signed. Proxies change others, such as `Accept-Encoding`. */
const SIGNED_HEADER = /^(?:content-type|content-md5|x-amz-.*)$/i;

/** These services want the body's hash in a header too. */
const WANTS_BODY_HASH = /^(?:s3|aoss$|glacier$)/;

function headersToSign({ headers }: TargetRequest): Record<string, string> {
  const joined: Record<string, string> = {};
  for (const [name, value] of headers.filter(([given]) => SIGNED_HEADER.test(given))) {
    const key = name.toLowerCase();
    joined[key] = key in joined ? `${joined[key]},${value.trim()}` : value.trim();
  }
  return joined;
}

/** S3 signs an object's name, escaped once in its own way. Other services sign the path as it arrives. */
function asS3Path(path: string): string {
  return path.replace(/[^/]+/g, (segment) =>
    escapeUri(Buffer.from(percentDecode(segment), "latin1").toString()),
  );
}

/** The request with the headers of Signature Version 4. */
export async function signedForAws(
  stored: TargetRequest,
  { service, region, keys }: { service: string; region: string; keys: AwsKeys },
  now: number,
): Promise<TargetRequest> {
  const request = {
    ...stored,
    // Services disagree on whether a + in a query is a space, and agree on %20.
    url: stored.url.replace(/\?.*/s, (query) => query.replaceAll("+", "%20")),
    headers: stored.headers.filter(([name]) => name.toLowerCase() !== "x-amz-security-token"),
  };
  const { hostname, hostHeader, path, query } = requireTarget(request.url, "url");
  const parameters = new URLSearchParams(query);
  const isS3 = service.startsWith("s3");
  const signer = new SignatureV4({
    service,
    region,
    credentials: keys,
    sha256: Sha256,
    uriEscapePath: !isS3,
    applyChecksum: WANTS_BODY_HASH.test(service),
  });
  const given = { ...headersToSign(request), host: hostHeader };
  const { headers } = await signer.sign(
    {
      method: request.method,
      protocol: "https:",
      hostname,
      path: isS3 ? asS3Path(path) : path,
      query: Object.fromEntries([...parameters.keys()].map((name) => [name, parameters.getAll(name)])),
      headers: given,
      body: bodyToSend(request),
    },
    { signingDate: new Date(now) },
  );
  const added = Object.entries(headers).filter(([name]) => name === "x-amz-date" || !(name in given));
  return { ...request, headers: withReplaced(request.headers, added) };
}
