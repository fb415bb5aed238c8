const CAUSE_BY_CODE: Readonly<Record<string, string>> = {
  ENOTFOUND: "the name was not found",
  EAI_AGAIN: "the name server gave no answer",
  ECONNREFUSED: "the connection was refused",
  ECONNRESET: "the connection was closed before a response",
  EPIPE: "the connection was closed before a response",
  ETIMEDOUT: "the host did not answer",
  EHOSTUNREACH: "the host is unreachable",
  ENETUNREACH: "the network is unreachable",
  RESPONSE_TOO_LONG: "it sent too much before a status",
  ERR_INVALID_CHAR: "a header value can't be sent",
  ERR_INVALID_HTTP_TOKEN: "a header name can't be sent",
  ERR_TLS_CERT_ALTNAME_INVALID: "its certificate is for another name",
  // Browsers fetch a missing intermediate certificate by themselves, so such a site looks fine there.
  UNABLE_TO_VERIFY_LEAF_SIGNATURE:
    "its certificate's chain is incomplete: the server must also send the intermediate certificate",
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: "its certificate's chain is incomplete, or ends at an unknown authority",
  CERT_HAS_EXPIRED: "its certificate has expired",
};

/** Built from the host and the error's code alone, because an error's own message may quote the request. */
export function failureMessage(host: string, error: unknown): string {
  const code = (error as NodeJS.ErrnoException | undefined)?.code;
  if (code === "NOT_PUBLIC") return `Request to ${host} was not sent: it is not at a public address`;
  if (typeof code !== "string") return `Request to ${host} failed`;
  return `Request to ${host} failed: ${causeOf(code)} (${code})`;
}

function causeOf(code: string): string {
  const known = CAUSE_BY_CODE[code];
  if (known) return known;
  if (code.startsWith("HPE_")) return "the response is not valid HTTP";
  if (/^ERR_(?:SSL|TLS)_|^EPROTO$/.test(code)) return "TLS failed";
  return /CERT|SIGNATURE/.test(code) ? "its certificate is not trusted" : "a network error";
}
