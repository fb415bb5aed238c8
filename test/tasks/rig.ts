import { signatureHeaders } from "../../shared/sending/signing.ts";

export const SECRET = `whsec_${Buffer.alloc(32, 1).toString("base64")}`;
export const OTHER_SECRET = `whsec_${Buffer.alloc(32, 2).toString("base64")}`;

/** A request as Duecall signs it. */
export function signed(body: string | Buffer, { secrets = [SECRET], at = Date.now(), headers = {} } = {}) {
  const signature = Object.fromEntries(signatureHeaders(secrets, "msg_1", at, Buffer.from(body)));
  return new Request("http://app/tasks", { method: "POST", body, headers: { ...signature, ...headers } });
}
