import { createHash, createHmac } from "node:crypto";
import { describe, expect, test } from "vitest";
import { signedForAws } from "../../shared/credentials/aws-signature.ts";

const keys = { accessKeyId: "AKIDEXAMPLE", secretAccessKey: "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY" };
const SUITE = { service: "service", region: "us-east-1", keys };
const SUITE_TIME = Date.parse("2015-08-30T12:36:00Z");
const UNRESERVED = "-._~0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const FORM = {
  method: "POST",
  headers: [["Content-Type", "application/x-www-form-urlencoded"]],
  body: "Param1=value1",
};

async function signed(
  url: string,
  { body = "", ...given }: Record<string, unknown> = {},
  signer = SUITE,
  now = SUITE_TIME,
) {
  const request = { method: "GET" as const, url, headers: [], body: Buffer.from(body as string), ...given };
  const result = await signedForAws(request, signer, now);
  const headers = Object.fromEntries(result.headers);
  return { ...result, headers, signature: headers.authorization.split("Signature=")[1] };
}

test.each([
  ["get-vanilla", "/", {}, "5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31"],
  ["get-relative", "/example/..", {}, "5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31"],
  [
    "get-unreserved",
    `/${UNRESERVED}`,
    {},
    "07ef7494c76fa4850883e2b006601f940f8a34d404d0cfa977f52a65bbf5f24f",
  ],
  [
    "get-vanilla-query-order-key",
    "/?Param1=value2&Param1=Value1",
    {},
    "eedbc4e291e521cf13422ffca22be7d2eb8146eecf653089df300a15b2382bd1",
  ],
  [
    "get-vanilla-query-order-key-case",
    "/?Param2=value2&Param1=value1",
    {},
    "b97d918cfa904a5beff61c982a1b6f458b799221646efd99d3219ec94cdf2500",
  ],
  [
    "get-vanilla-utf8-query",
    "/?ሴ=bar",
    {},
    "2cdec8eed098649ff3a119c94853b13c643bcf08f8b0a1d91e12c9027818dd04",
  ],
  [
    "post-vanilla",
    "/",
    { method: "POST" },
    "5da7c1a2acd57cee7505fc6676e4e544621c30862966e37dddb68e92efbe5d6b",
  ],
  [
    "post-x-www-form-urlencoded",
    "/",
    FORM,
    "ff11897932ad3f4e8b18135d722051e5ac45fc38421b1da7b9d196a0fe09473a",
  ],
])("agrees with %s of AWS's test suite", async (_, path, request, signature) => {
  expect((await signed(`https://example.amazonaws.com${path}`, request)).signature).toBe(signature);
});

test.each([
  ["/?lifecycle", "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543"],
  ["/?max-keys=2&prefix=J", "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"],
])("agrees with the example of GET %s in S3's reference", async (path, signature) => {
  const s3Keys = {
    accessKeyId: "AKIAIOSFODNN7EXAMPLE",
    secretAccessKey: "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
  };
  const s3 = { ...SUITE, service: "s3", keys: s3Keys };
  const url = `https://examplebucket.s3.amazonaws.com${path}`;
  expect((await signed(url, {}, s3, Date.parse("2013-05-24T00:00:00Z"))).signature).toBe(signature);
});

describe("against a canonical request that is written out", () => {
  const hash = (bytes: string | Buffer) => createHash("sha256").update(bytes).digest("hex");
  const DATE = "x-amz-date:20150830T123600Z";

  function signatureOf(canonical: string[], service = "service") {
    const scope = ["20150830", "us-east-1", service, "aws4_request"];
    const text = ["AWS4-HMAC-SHA256", "20150830T123600Z", scope.join("/"), hash(canonical.join("\n"))].join(
      "\n",
    );
    const hmac = (key: Buffer, part: string) => createHmac("sha256", key).update(part).digest();
    return [...scope, text].reduce(hmac, Buffer.from(`AWS4${keys.secretAccessKey}`)).toString("hex");
  }

  test("a path is escaped once more, a query anew, and a port stays in the host", async () => {
    const { signature, url } = await signed("https://a.example:8443/a%2Fb/c d/é:?b=1+2&a=%7e&a=*&c#x");
    const head = ["GET", "/a%252Fb/c%2520d/%25C3%25A9%3A", "a=%2A&a=~&b=1%202&c="];
    expect(signature).toBe(
      signatureOf([...head, "host:a.example:8443", DATE, "", "host;x-amz-date", hash("")]),
    );
    expect(url).toContain("?b=1%202&");
  });

  test.each([
    ["PUT", Buffer.from([0, 255, 128])],
    ["GET", Buffer.alloc(0)],
  ])("the hash is of the bytes that a %s sends", async (method, sent) => {
    const { signature } = await signed("https://a.example", { method, body: [0, 255, 128] });
    expect(signature).toBe(
      signatureOf([method, "/", "", "host:a.example", DATE, "", "host;x-amz-date", hash(sent)]),
    );
  });

  test("S3 gets its object's name escaped once", async () => {
    const { signature } = await signed("https://a.example/a$b//c%20d", {}, { ...SUITE, service: "s3" });
    const headers = [
      "host:a.example",
      `x-amz-content-sha256:${hash("")}`,
      DATE,
      "",
      "host;x-amz-content-sha256;x-amz-date",
    ];
    expect(signature).toBe(signatureOf(["GET", "/a%24b//c%20d", "", ...headers, hash("")], "s3"));
  });

  test("an earlier signature that was stored with the request is replaced whole", async () => {
    const stale = ["Authorization", "X-Amz-Date", "X-Amz-Security-Token"].map((name) => [name, "stale"]);
    expect(await signed("https://a.example", { headers: stale })).toEqual(await signed("https://a.example"));
  });
});
