export class SignatureError extends Error {
  override readonly name = "SignatureError";
}

export interface SignatureOptions {
  /** The signing secret, or several while you rotate. It may come straight from `process.env`. */
  secret: string | undefined | readonly (string | undefined)[];
  /** How far the request's timestamp may be from this machine's clock. Default 300. */
  toleranceSeconds?: number | undefined;
}

type HeaderRecord = Record<string, string | string[] | undefined>;

export interface SignedRequest {
  headers: Headers | HeaderRecord;
  /** As it arrived, before anything parsed it. */
  body: string | Uint8Array | ArrayBuffer;
}

const DEFAULT_TOLERANCE_SECONDS = 300;
const FEWEST_SECRET_BYTES = 16;

export function bytesOfBase64(text: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}

export function headersOf(given: Headers | HeaderRecord): Headers {
  if (typeof given.get === "function") return given as Headers;
  // HTTP/2's own fields start with a colon, which Headers refuses.
  const named = Object.entries(given as HeaderRecord).filter(([name]) => !name.startsWith(":"));
  return new Headers(named.flatMap(([name, value = []]) => [value].flat().map((each) => [name, each])));
}

function keyOf(secret: string): Uint8Array<ArrayBuffer> {
  const digits = secret.replace(/^whsec_/, "").replace(/={1,2}$/, "");
  const key = /^[A-Za-z\d+/]+$/.test(digits) && digits.length % 4 !== 1 ? bytesOfBase64(digits) : undefined;
  if (key && key.length >= FEWEST_SECRET_BYTES) return key;
  throw new TypeError(
    `secret must be a signing secret: whsec_ and at least ${FEWEST_SECRET_BYTES} bytes in Base64`,
  );
}

/** Takes as long wherever the two differ. */
function isSame(expected: string, given: string): boolean {
  let difference = expected.length ^ given.length;
  for (let at = 0; at < expected.length; at++) difference |= expected.charCodeAt(at) ^ given.charCodeAt(at);
  return difference === 0;
}

async function signatureOf(key: Uint8Array<ArrayBuffer>, content: ArrayBuffer): Promise<string> {
  const hmac = await crypto.subtle.importKey("raw", key, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  return `v1,${btoa(String.fromCharCode(...new Uint8Array(await crypto.subtle.sign("HMAC", hmac, content))))}`;
}

/** Throws at once if there is no secret, so that a handler without one cannot start. */
export function createVerifier({
  secret,
  toleranceSeconds = DEFAULT_TOLERANCE_SECONDS,
}: SignatureOptions): (request: SignedRequest) => Promise<void> {
  const keys = [secret].flat().flatMap((each) => (each?.trim() ? keyOf(each.trim()) : []));
  if (keys.length === 0) {
    throw new TypeError(
      "secret is missing. Make one with: duecall signing-secret create URL_OF_YOUR_HANDLER",
    );
  }
  return async ({ headers: given, body }) => {
    if (typeof body !== "string" && typeof body?.byteLength !== "number")
      throw new TypeError("body must be the text or bytes that arrived, not what a parser made of them");
    const headers = headersOf(given);
    const [id, timestamp, signatures] = ["id", "timestamp", "signature"].map((part) =>
      headers.get(`webhook-${part}`),
    );
    if (!id || !timestamp || !signatures)
      throw new SignatureError("The request is not signed. Does Duecall have a signing secret for this URL?");
    if (!(Math.abs(Date.now() / 1000 - Number(timestamp)) <= toleranceSeconds))
      throw new SignatureError(`The request's timestamp is more than ${toleranceSeconds} s from this clock`);
    const content = await new Blob([`${id}.${timestamp}.`, body as string | ArrayBuffer]).arrayBuffer();
    const expected = await Promise.all(keys.map((key) => signatureOf(key, content)));
    if (!signatures.split(" ").some((each) => expected.some((right) => isSame(right, each))))
      throw new SignatureError(
        "The signature does not match. The secret is another, or the body was changed",
      );
  };
}

/** Checks a signature by Standard Webhooks, and throws a `SignatureError` if it fails. A `Request` stays unread. */
export async function verifySignature(
  request: Request | SignedRequest,
  options: SignatureOptions,
): Promise<void> {
  const verify = createVerifier(options);
  await verify(
    "clone" in request ? { headers: request.headers, body: await request.clone().arrayBuffer() } : request,
  );
}
