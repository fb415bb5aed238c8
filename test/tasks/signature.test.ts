import fc from "fast-check";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { SignatureError, verifySignature } from "../../lib/tasks/index.ts";
import { OTHER_SECRET, SECRET, signed } from "./rig.ts";

const options = { secret: SECRET };

test("any bytes that Duecall signed pass, and none with a bit changed", async () => {
  const property = fc.asyncProperty(fc.uint8Array({ minLength: 1 }), fc.nat(), async (bytes, at) => {
    const request = signed(Buffer.from(bytes));
    await verifySignature(request, options);
    const body = new Uint8Array(await request.arrayBuffer());
    body[at % body.length] ^= 1;
    await expect(verifySignature({ headers: request.headers, body }, options)).rejects.toThrow(
      SignatureError,
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test("it agrees with the standard's own library, on headers in any letter case", async () => {
  const [body, now] = ['{"name":"Zoë"}', new Date()];
  const headers = {
    "Webhook-Id": "a",
    "WEBHOOK-TIMESTAMP": String(Math.floor(now.getTime() / 1000)),
    "webhook-signature": [new Webhook(SECRET).sign("a", now, body)],
    ":path": "/",
  };
  await expect(
    verifySignature({ headers, body }, { secret: ` ${SECRET.slice(6)}\n` }),
  ).resolves.toBeUndefined();
  await expect(
    verifySignature({ headers: { ...headers, "Webhook-Id": "b" }, body }, options),
  ).rejects.toThrow();
  await expect(verifySignature({ headers, body: JSON.parse(body) }, options)).rejects.toThrow(
    /not what a parser/,
  );
});

test("either side may have two secrets during a rotation", async () => {
  await verifySignature(signed("a", { secrets: [OTHER_SECRET, SECRET] }), options);
  await verifySignature(signed("a"), { secret: [undefined, OTHER_SECRET, SECRET] });
  await expect(verifySignature(signed("a"), { secret: OTHER_SECRET })).rejects.toThrow(/does not match/);
});

test.each([
  [{ at: Date.now() - 400_000 }, /timestamp/],
  [{ at: Date.now() + 4_000_000 }, /timestamp/],
  [{ headers: { "webhook-timestamp": "soon" } }, /timestamp/],
  [{ headers: { "webhook-signature": "" } }, /not signed/],
  [{ headers: { "webhook-signature": "v1," } }, /does not match/],
])("a request with %j is refused", async (how, message) => {
  await expect(verifySignature(signed("a", how), options)).rejects.toThrow(message);
});

test.each([undefined, "", " ", [], "whsec_", "whsec_c2hvcnQ=", "not a secret, though long enough"])(
  "the secret %j verifies nothing",
  async (secret) => {
    await expect(verifySignature(signed("a"), { secret })).rejects.toThrow(TypeError);
  },
);
