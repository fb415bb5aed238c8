import { generateKeyPairSync, sign, X509Certificate } from "node:crypto";

function der(tag, ...parts) {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const { length } = content;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([tag, ...size]), content]);
}

const sequence = (...parts) => der(0x30, ...parts);
const objectId = (hex) => der(0x06, Buffer.from(hex, "hex"));

/** Node can't issue certificates, so this writes the fields of RFC 5280 itself. The key lives for one run. */
export function selfSignedCertificate(hostname, issuer = hostname) {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const ecdsaWithSha256 = sequence(objectId("2a8648ce3d040302"));
  const nameOf = (text) => sequence(der(0x31, sequence(objectId("550403"), der(0x0c, text))));
  const alternativeName = sequence(objectId("551d11"), der(0x04, sequence(der(0x82, hostname))));
  const fields = sequence(
    der(0xa0, der(0x02, [2])),
    der(0x02, [1]),
    ecdsaWithSha256,
    nameOf(issuer),
    sequence(der(0x17, "200101000000Z"), der(0x18, "99991231235959Z")),
    nameOf(hostname),
    publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, sequence(alternativeName)),
  );
  const signed = sequence(fields, ecdsaWithSha256, der(0x03, [0], sign("sha256", fields, privateKey)));
  return {
    cert: new X509Certificate(signed).toString(),
    key: privateKey.export({ type: "pkcs8", format: "pem" }),
  };
}
