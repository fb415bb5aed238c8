import { deflateSync, gzipSync } from "node:zlib";
import { beforeEach, describe, expect, test } from "vitest";
import { headersOfCall } from "../../functions/schedule/forwarded-headers.ts";
import { createWorld, ok, SECOND, type World } from "../support/world.ts";
import { asUtf8Bytes, expectRefusal } from "./checks.ts";

let world: World;
beforeEach(async () => {
  world = await createWorld();
});

/** What reaches the target, apart from the tracing headers and the user agent that Duecall adds. */
async function arrival() {
  await world.advance(SECOND);
  const { rawHeaders, ...rest } = world.target.arrivals.at(-1);
  const isAdded = (header) => /^(traceparent: |b3: |Duecall-|User-Agent: Duecall\/)/.test(header.join(": "));
  return { ...rest, headers: rawHeaders.filter((header) => !isAdded(header)) };
}

async function sendWith(headers, { body = "", client = world } = {}) {
  const required = [
    ["ttr-url", world.target.url()],
    ["ttr-scheduled-at", "now"],
  ];
  await ok(client.api("POST", "/schedule", { headers: [...required, ...headers], body }));
  return arrival();
}

test("headers keep their case, their repeats and their bytes, and the gateway's are gone", async () => {
  const headers = [
    ["X-Signature", "abc"],
    ["Cookie", "a=1"],
    ["Cookie", "b=2"],
    ["X-Empty", ""],
    ["X-Latin", "é"],
    ["X-Utf8", asUtf8Bytes("é日")],
  ];
  expect((await sendWith([...headers, ["X-Forwarded-Host", "a"]])).headers).toEqual(headers);
});

test("Authorization is the target's when ttr-api-key is present", async () => {
  const headers = [["Authorization", "Bearer theirs"]];
  expect((await sendWith(headers)).headers).toEqual(headers);
});

test("Authorization is ours otherwise, and ttr-forward- can still carry the target's", async () => {
  const headers = [
    ["Authorization", `bearer  ${world.apiKey}`],
    ["ttr-forward-Authorization", "Basic dGhlaXJz"],
  ];
  const sent = await sendWith(headers, { client: world.withKey(undefined) });
  expect(sent.headers).toEqual([["Authorization", "Basic dGhlaXJz"]]);
});

test("a wrong ttr-api-key is not rescued by Authorization", () =>
  expectRefusal(
    world.withKey("ttr_wrong").trySchedule({ headers: { authorization: `Bearer ${world.apiKey}` } }),
    401,
    "ttr-api-key",
  ));

test("no header that holds the caller's key is forwarded, from a call or an item", async () => {
  const headers = {
    Authorization: `Bearer ${world.apiKey}`,
    Cookie: `session=1; key=${world.apiKey}`,
    "ttr-forward-X-Key": world.apiKey,
    "X-Kept": "1",
  };
  expect((await sendWith(Object.entries(headers))).headers).toEqual([["X-Kept", "1"]]);
  await world.bulk([{ headers }]);
  expect((await arrival()).headers).toEqual([["X-Kept", "1"]]);
  expect(JSON.stringify(world.items())).not.toContain(world.apiKey);
});

test("ttr-forward- restores what the gateway drops, and replaces a header of the same name", async () => {
  const sent = await sendWith([
    ["User-Agent", "curl"],
    ["ttr-forward-user-agent", "billing"],
    ["TTR-Forward-Content-MD5", "1B2M2Y8"],
    ["ttr-forward-X-Forwarded-For", "203.0.113.7"],
  ]);
  expect(sent.headers).toEqual([
    ["user-agent", "billing"],
    ["Content-MD5", "1B2M2Y8"],
    ["X-Forwarded-For", "203.0.113.7"],
  ]);
});

test("an item sends the headers it lists, without those of the connection or of the /bulk call", async () => {
  const headers = {
    Connection: "close, X-Hop",
    "x-hop": "1",
    Host: "other.example.com",
    Expect: "100-continue",
    "Content-Length": "999",
    "Transfer-Encoding": "chunked",
    "Keep-Alive": "timeout=5",
    "Proxy-Authorization": "Basic eA==",
    "X-Forwarded-For": "203.0.113.7",
  };
  await world.bulk([{ headers, body: "{}" }]);
  expect((await arrival()).headers).toEqual([["X-Forwarded-For", "203.0.113.7"]]);
});

describe("compressed bodies", () => {
  test.each([
    ["gzip", gzipSync],
    ["deflate", deflateSync],
  ])("%s, which the gateway undoes, arrives plain and unlabelled", async (coding, compress) => {
    const sent = await sendWith([["Content-Encoding", coding]], { body: compress("x marks") });
    expect(sent).toMatchObject({ text: "x marks", headers: [] });
  });

  test("ttr-forward-content-encoding takes one past the gateway untouched", async () => {
    const body = gzipSync("report");
    const sent = await sendWith([["ttr-forward-Content-Encoding", "gzip"]], { body });
    expect(sent).toMatchObject({ body, headers: [["Content-Encoding", "gzip"]] });
  });

  test.each(["", "a", "a".repeat(1e6)])("a body that is still compressed keeps its label (%#)", (text) => {
    const headers = [["Content-Encoding", "gzip"]];
    expect(headersOfCall(headers, gzipSync(text), world.apiKey)).toEqual(headers);
  });
});
