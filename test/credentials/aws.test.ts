import { expect, test } from "vitest";
import { signedForAws } from "../../shared/credentials/aws-signature.ts";
import { expectRefusal, retryAfter, times } from "../api/checks.ts";
import type { Arrival } from "../support/scripted-target.ts";
import { HOUR, MINUTE, ok, SECOND, type World, type WorldOptions } from "../support/world.ts";
import { arrivalOf, putCredential, quietWorld } from "./rig.ts";

const ROLE = "arn:aws:iam::123456789012:role/jobs";
const LAMBDA = { service: "lambda", region: "eu-west-1" };
const KEYS = { accessKeyId: "AKIDEXAMPLE", secretAccessKey: "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY" };

const awsWorld = (options: WorldOptions = {}) =>
  quietWorld({ settings: { assumableRoles: `${ROLE}-2 ${ROLE}` }, ...options });
const stsCalls = (world: World) => world.calls.filter(({ service }) => service === "sts");

/** Signs again what arrived, as AWS does. */
async function expectSigned({ method, url, rawHeaders, body, at, headers }: Arrival, keys: object) {
  const again = await signedForAws(
    { method, url, headers: rawHeaders, body } as never,
    { ...LAMBDA, keys } as never,
    at,
  );
  expect(headers.authorization).toBe(Object.fromEntries(again.headers).authorization);
}

test("each attempt is signed with an access key for its own time, and the key is never shown", async () => {
  const world = await awsWorld();
  const credential = await putCredential(world, {
    aws: { service: " Lambda", region: "EU-WEST-1", ...KEYS },
  });
  expect(credential).toMatchObject({ type: "aws", headerNames: ["authorization", "x-amz-date"] });
  await retryAfter(world, "t", 3600);
  world.target.respond(({ headers }) => ({ status: 500, body: JSON.stringify(headers) }), {});
  await world.schedule({
    url: "/api/a b?x=1&x=0",
    tags: "t",
    body: Buffer.from([0, 255]),
    headers: { "content-type": "a/b" },
  });
  await world.advance(HOUR + MINUTE);

  const { arrivals } = world.target;
  expect(arrivals.map(({ headers }) => headers["x-amz-date"].slice(0, 13))).toEqual([
    "20290601T1200",
    "20290601T1300",
  ]);
  for (const arrival of arrivals) await expectSigned(arrival, KEYS);
  const shown = JSON.stringify([credential, await world.executions(), world.logs]);
  for (const secret of [...Object.values(KEYS), arrivals[0].headers.authorization.slice(-64)])
    expect(shown).not.toContain(secret);
  expect(stsCalls(world)).toEqual([]);
});

test("a role is assumed once for all executors, with the project's id, and again before its hour ends", async () => {
  const world = await awsWorld({ latencyMs: 4, dispatchBatchSize: 1, reuseInstances: false });
  await putCredential(world, { aws: { ...LAMBDA, roleArn: ROLE } });
  world.target.respond(({ headers }) => ({ status: 401, body: JSON.stringify(headers) }));
  await Promise.all(times(8, () => world.schedule({ url: "/api", at: "now | add 3s" })));
  for (const at of ["now | add 58m", "now | add 3580s"]) await world.schedule({ url: "/api", at });
  await world.advance(HOUR + MINUTE);

  const asked = { RoleArn: ROLE, ExternalId: world.projectId, DurationSeconds: "3600" };
  expect(stsCalls(world).map(({ input }) => input)).toMatchObject([asked, asked]);
  const { arrivals } = world.target;
  expect(arrivals.map(({ headers }) => headers["x-amz-security-token"])).toEqual([
    ...times(9, () => "localSession1"),
    "localSession2",
  ]);
  await expectSigned(arrivals[9], {
    accessKeyId: "ASIALOCAL2",
    secretAccessKey: "localSecret2",
    sessionToken: "localSession2",
  });
  expect(JSON.stringify([await world.executions(), world.logs])).not.toMatch(/localSe|ASIALOCAL/);
});

test("a role that is refused fails the attempt unsent, and says what to check", async () => {
  const world = await awsWorld();
  await putCredential(world, { aws: { ...LAMBDA, roleArn: ROLE } });
  world.onCall({ service: "sts" }, "deny");
  const { triggerId } = await world.schedule({ url: "/api" });
  await world.advance(5 * SECOND);
  expect(world.target.arrivals).toEqual([]);
  expect((await world.trigger(triggerId)).lastError).toMatch(
    /could not be assumed \(AccessDenied.*external id$/,
  );
  expect((await arrivalOf(world)).headers.authorization).toContain("ASIALOCAL");
});

test.each([
  [LAMBDA, "either roleArn"],
  [{ ...LAMBDA, accessKeyId: "AKID" }, "either roleArn"],
  [{ ...LAMBDA, ...KEYS, roleArn: ROLE }, "either roleArn"],
  [{ ...LAMBDA, roleArn: "jobs" }, "must be like arn:"],
  [{ ...LAMBDA, roleArn: ROLE.slice(0, -1) }, "assumableRoles"],
  [{ ...LAMBDA, ...KEYS, accessKeyId: "ASIAEXAMPLE" }, "session"],
  [{ ...LAMBDA, ...KEYS, region: "eu/west" }, "aws.region"],
])("%j is refused", async (aws, cause) => {
  const world = await awsWorld();
  await expectRefusal(
    world.api("POST", "/credentials", { json: { urlPrefix: world.target.url(), aws } }),
    400,
    cause,
  );
});

test("a key can be exchanged for a role, which must be listed too", async () => {
  const world = await awsWorld();
  const { id } = await putCredential(world, { aws: { ...LAMBDA, ...KEYS } });
  const change = (roleArn: string) =>
    world.api("PATCH", `/credentials/${id}`, {
      json: { aws: { roleArn, accessKeyId: null, secretAccessKey: null } },
    });
  await expectRefusal(change(`${ROLE}-3`), 400, "assumableRoles");
  await ok(change(ROLE));
  expect((await arrivalOf(world)).headers.authorization).toMatch(/ASIALOCAL1\/\d+\/eu-west-1\/lambda/);
});
