import { expect, test } from "vitest";
import { ack, heartbeat } from "../support/jobs.ts";
import type { Answer } from "../support/scripted-target.ts";
import { tracesOf } from "../support/table-traces.ts";
import { ok, SECOND } from "../support/world.ts";
import { CLIENT, putCredential, quietWorld, serveTokens } from "./rig.ts";

const TOKEN = "bot0123456789abcdefWXYZ";

/** What a read-only key sees of one attempt. */
async function seenOf(request: object, answer: Answer, world?) {
  world ??= await quietWorld();
  world.target.respond(answer);
  world.target.on("/told", {});
  const { apiKey } = await ok(world.api("POST", "/keys", { json: { name: "viewer", role: "read-only" } }));
  const [{ triggerId }] = await world.bulk([request]);
  await world.advance(2 * SECOND);
  const viewer = world.withKey(apiKey);
  const [execution] = await viewer.executions({ triggerId });
  return { ...execution, lastError: (await viewer.trigger(triggerId)).lastError };
}

test.each([
  [{ url: `/hook/${TOKEN}` }, `Cannot POST /hook/${TOKEN}`, "Cannot POST /hook/***"],
  [{ url: "/a?t=s3cr%2Ft" }, "s3cr/t, s3cr%2Ft, s3cr%252Ft, s3cr&#x2F;t", "***, ***, ***, ***"],
  [{ url: "/a?q=caf%C3%A9+1" }, 'café 1, "caf\\u00e9 1"', '***, "***"'],
  [{ url: "/a?pin=4711" }, "4711 is wrong", "*** is wrong"],
  [{ url: "/a?otp=471108&t=xKqWzTb" }, "Neither 471108 nor xKqWzTb", "Neither *** nor ***"],
  [
    { url: "/a?t=mango&year=2030" },
    '{"args":{"t": "mango","year":["2030"]},"fruit":"mango"}',
    '{"args":{"t": "***","year":["***"]},"fruit":"mango"}',
  ],
  [
    { url: "/a?wait=true&a=1" },
    '{"ok":true,"at":"/a?wait=true&a=1&data=12"}',
    '{"ok":true,"at":"/a?wait=***&a=***&data=12"}',
  ],
  [{ url: "https://ann:p%40ss@target.example.com/" }, `p@ss, Basic ${btoa("ann:p@ss")}`, "***, ***"],
  [{ headers: { Authorization: "Bearer sk-1234" } }, "Incorrect key: sk-1234.", "Incorrect key: ***."],
  [{ headers: { Authorization: `Basic ${btoa("sk_test:")}` } }, "No key sk_test", "No key ***"],
  [{ headers: { "X-API-KEY": "a&b<c>d" } }, "a&amp;b&lt;c&gt;d a\\u0026b\\u003cc\\u003ed", "*** ***"],
  [{ headers: { "X-Token": "hunter2hunter2" } }, btoa("hunter2hunter2"), "***"],
  [{ headers: { Cookie: "theme=dark; sid=f00d42" } }, "f00d42 ended after dark", "*** ended after dark"],
  [{ headers: { "X-Customer": "customer-812" } }, "No customer-812", "No customer-812"],
])("a request with %j that is answered %j shows %j", async (request, body, shown) => {
  const seen = await seenOf(request, { status: 401, body, headers: { "x-echo": body } });
  expect(seen).toMatchObject({ responseBody: shown, responseHeaders: { "x-echo": shown } });
});

test("a stored header and a credential are masked together, in the callback and the table too", async () => {
  const world = await quietWorld();
  await putCredential(world, { headers: { "X-Key": "of-credential" } });
  const request = { url: "/api", headers: { "X-Secret": "of-trigger" }, callbackUrl: "/told" };
  await seenOf(request, { body: "echo of-credential of-trigger" }, world);
  expect(JSON.parse(world.target.arrivalsAt("/told")[0].text).execution.responseBody).toBe("echo *** ***");
  expect(tracesOf(world, ["echo of-"])).toEqual([]);
});

test.each([
  [`/hook/${TOKEN}/?token=abc123`, "https://target.example.com/hook/***/?token=***"],
  ["other?session=new-one", "https://target.example.com/hook/other?session=***"],
  ["https://www.example.com/login", "https://www.example.com/login"],
])("lastError says that a redirect to %s leads to %s", async (location, shown) => {
  const seen = await seenOf({ url: `/hook/${TOKEN}?token=abc123` }, { status: 308, headers: { location } });
  expect(seen.lastError).toBe(`HTTP 308, a redirect to ${shown}`);
  expect(JSON.stringify(seen)).not.toMatch(/0123456789|abc123/);
});

const AWS = { service: "lambda", region: "eu-west-1", accessKeyId: "AKIDEXAMPLE", secretAccessKey: "s3cr3t" };

test.each([
  [{ headers: { "X-Key": "of-credential" } }, "of-credential"],
  [{ oauth2: CLIENT }, "AccessToken1"],
  [{ aws: AWS }, "AKIDEXAMPLE"],
])("a job's progress and acknowledgement do not repeat the credential %j", async (credential, secret) => {
  const world = await quietWorld();
  serveTokens(world);
  world.target.on("/job", { status: 202 });
  await putCredential(world, { path: "/job", ...credential });
  const [{ triggerId }] = await world.bulk([{ url: "/job", ackTimeoutSeconds: 60, keepResponse: true }]);
  await world.advance(2 * SECOND);
  const [job] = world.target.arrivalsAt("/job");
  expect(JSON.stringify(job.headers)).toContain(secret);
  // The attempt keeps the credential of the URL that it went to.
  await ok(world.api("PATCH", `/triggers/${triggerId}`, { json: { url: world.target.url("/other") } }));

  await ok(heartbeat(world, job, { with: secret }));
  expect((await world.trigger(triggerId)).progress).toEqual({ with: "***" });
  await ok(ack(world, job, { body: `Done with ${secret}.` }));
  const [{ id, responseBody }] = await world.executions({ triggerId });
  const { response } = await ok(world.api("GET", `/executions/${id}/response`));
  expect([responseBody, response.body]).toEqual(["Done with ***.", "Done with ***."]);
});
