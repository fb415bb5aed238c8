import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { isTruncated } from "../../shared/model/response.ts";
import { offeringDecodable } from "../../shared/sending/content-codings.ts";
import { answering, httpResponse, openRig, startTarget } from "./rig.ts";

/** Made by the `zstd` command. */
const GREETING = Buffer.from("KLUv/QRYbQAAOGjDqWxsbyABAAqLEQFK6q8=", "base64");
const FIVE_MEGABYTES_OF_Z = Buffer.from(
  "KLUv/QRYVAAAEHp6AQD7/znAAgIAEHoCABB6AgAQegIAEHoCABB6AgAQegIAEHoCABB6AgAQegIAEHoCABB6AgAQegIAEHoCABB6AgAQegIAEHoCABB6AgAQegIAEHoCABB6AgAQegIAEHoCABB6AgAQegIAEHoCABB6AgAQegIAEHoCABB6AgAQegIAEHoCABB6AgAQegIAEHoCABB6AgAQegIAEHoCABB6AwAQeqLYVDw=",
  "base64",
);

async function recordOf(coding: string, bytes: Buffer) {
  const target = await startTarget(answering(httpResponse(200, [`Content-Encoding: ${coding}`], bytes)));
  return (await openRig().send(target.url)).response;
}

test.each([
  ["zstd", GREETING, "héllo héllo héllo héllo héllo"],
  ["ZSTD", Buffer.concat([GREETING, GREETING]), "héllo héllo héllo héllo héllo".repeat(2)],
  ["zstd, identity, gzip", gzipSync(GREETING), "héllo héllo héllo héllo héllo"],
  ["zstd", Buffer.from("plain text under a wrong label"), "plain text under a wrong label"],
])("a body labelled %s is readable (%#)", async (coding, bytes, body) => {
  expect(await recordOf(coding, bytes)).toMatchObject({ body, size: bytes.length });
});

test.each([FIVE_MEGABYTES_OF_Z, FIVE_MEGABYTES_OF_Z.subarray(0, 40)])(
  "a long body gives its start (%#)",
  async (bytes) => {
    const record = await recordOf("zstd", bytes);
    expect([record.body, isTruncated(record)]).toEqual(["z".repeat(10_240), true]);
  },
);

test("a frame that asks for a window of a gigabyte is not decoded, also after one that doesn't", async () => {
  const greedy = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 20 << 3, 0x23, 0, 0, 0x7a]);
  const bytes = Buffer.concat([GREETING, greedy]);
  expect((await recordOf("zstd", bytes)).body).toBe(bytes.toString());
});

test.each([
  ["gzip, deflate, br, zstd", "gzip, deflate, br, zstd"],
  ["gzip, compress, deflate, br", "gzip, deflate, br"],
  ["dcb, br;q=0.9, *;q=0", "br;q=0.9, *;q=0"],
  ["*", "identity"],
])("an offer of %s reaches the target as %s", (offered, sent) => {
  expect(offeringDecodable([["Accept-Encoding", offered]])).toEqual([["Accept-Encoding", sent]]);
});
