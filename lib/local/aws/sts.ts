import type { Endpoint, EndpointReply } from "./endpoint.ts";

const xmlReply = (status: number, body: string): EndpointReply => ({
  status,
  headers: { "content-type": "text/xml" },
  body,
});

export function stsErrorReply(status: number, code: string): EndpointReply {
  return xmlReply(
    status,
    `<ErrorResponse><Error><Code>${code}</Code><Message>Refused</Message></Error></ErrorResponse>`,
  );
}

/** Made-up keys, which AWS would refuse. `session` tells them apart. */
export function assumedRoleReply(session: number): EndpointReply {
  const keys = { AccessKeyId: "ASIALOCAL", SecretAccessKey: "localSecret", SessionToken: "localSession" };
  const fields = Object.entries(keys).map(([name, value]) => `<${name}>${value}${session}</${name}>`);
  const result = `<AssumeRoleResult><Credentials>${fields.join("")}</Credentials></AssumeRoleResult>`;
  return xmlReply(200, `<AssumeRoleResponse>${result}</AssumeRoleResponse>`);
}

/** STS's AssumeRole, for any role. */
export const stsEndpoint: Endpoint = () => assumedRoleReply(1);
