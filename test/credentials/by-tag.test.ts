import { beforeEach, describe, expect, test } from "vitest";
import { deleteProject } from "../../shared/projects/delete-project.ts";
import { newId } from "../../shared/runtime/ids.ts";
import { readConfigContent, readConfigHead } from "../../shared/store/configs.ts";
import { putSecretRow, saveSecretSet } from "../../shared/store/secret-sets.ts";
import { expectNothingStored, expectRefusal, iso, times } from "../api/checks.ts";
import { ok, SECOND, type World } from "../support/world.ts";
import {
  addSecret,
  arrivalOf,
  CLIENT,
  putCredential,
  putKey,
  quietWorld,
  serveTokens,
  signatureOf,
} from "./rig.ts";

const GIVEN = `whsec_${Buffer.alloc(25, 7).toString("base64")}`;

let world: World;
beforeEach(async () => {
  world = await quietWorld({ strict: false, latencyMs: 20 });
});

const list = (query = "") => ok(world.api("GET", `/signing-secrets${query}`));

async function callsDuring(work: () => Promise<unknown>) {
  const from = world.calls.length;
  await work();
  return world.calls.slice(from);
}

const touchesSecrets = ({ input }) => /"V[LT]?#/.test(JSON.stringify(input));

describe("a signing secret by tag", () => {
  test("follows its triggers to any URL, ahead of a prefix's", async () => {
    const byPrefix = await addSecret(world, { urlPrefix: world.target.url() });
    const { signingSecret, secret } = await addSecret(world, { tag: "customer:1" });
    expect(signingSecret).toMatchObject({ tag: "customer:1", urlPrefix: null });
    for (const [url, tag, signer] of [
      ["/a", "customer:1", secret],
      ["https://moved.example.com/b", "customer:1", secret],
      ["/a", "customer:2", byPrefix.secret],
    ]) {
      const arrival = await arrivalOf(world, { url, tags: ["webhooks", tag], body: "{}" });
      expect(arrival.headers["webhook-signature"]).toBe(signatureOf(signer, arrival));
    }
  });

  test("is rotated by adding a second and deleting the first", async () => {
    const [first, second] = [await addSecret(world, { tag: "t" }), await addSecret(world, { tag: "t" })];
    const both = await arrivalOf(world, { tags: ["t"] });
    expect(both.headers["webhook-signature"].split(" ")).toEqual(
      [second, first].map(({ secret }) => signatureOf(secret, both)),
    );
    await ok(world.api("DELETE", `/signing-secrets/${first.signingSecret.id}`));
    const one = await arrivalOf(world, { tags: ["t"] });
    expect(one.headers["webhook-signature"]).toBe(signatureOf(second.secret, one));
  });

  test("survives racing calls, up to ten for a tag", async () => {
    await Promise.all(times(10, () => addSecret(world, { tag: "t" })));
    expect((await list()).signingSecrets).toHaveLength(10);
    const call = () => world.api("POST", "/signing-secrets", { json: { tag: "t" } });
    await expectNothingStored(world, call, 400, "at most 10");
  });
});

test.each([{ tag: "t" }, { urlPrefix: "https://target.example.com" }])(
  "a given secret signs for %j, and is stored once however it is spelt",
  async (scope) => {
    const created = await addSecret(world, { ...scope, secret: GIVEN });
    expect(await addSecret(world, { ...scope, secret: ` ${GIVEN.slice(6, -2)}\n` })).toEqual(created);
    const arrival = await arrivalOf(world, { tags: ["t"], body: "{}" });
    expect(arrival.headers["webhook-signature"]).toBe(signatureOf(GIVEN, arrival));
  },
);

test.each([
  [{}, "exactly one of urlPrefix and tag"],
  [{ tag: "t", urlPrefix: "https://example.com" }, "exactly one of urlPrefix and tag"],
  [{ tag: "a,b" }, "tag must be one tag"],
  [{ tag: "t", secret: "whsec_c2hvcnQ=" }, "16 to 128 bytes"],
  [{ tag: "t", secret: "a passphrase that is not base64 at all!" }, "base64"],
])("%j makes no secret", (json, named) =>
  expectNothingStored(world, () => world.api("POST", "/signing-secrets", { json }), 400, named),
);

test("secrets by prefix stay in the configuration, where every release's executors read them", async () => {
  const { secret } = await addSecret(world, { urlPrefix: world.target.url() });
  await addSecret(world, { tag: "t" });
  await putKey(world, "key");
  const head = await world.run(readConfigHead(world.services, world.projectId));
  expect((await world.run(readConfigContent(world.services, head))).signingSecrets).toEqual([
    { id: expect.any(String), createdAt: expect.any(String), urlPrefix: world.target.url(""), secret },
  ]);
});

test("a list holds both kinds, newest first, in pages if asked and by tag if asked", async () => {
  const created = [];
  for (const scope of times(7, (n) =>
    n % 3 ? { tag: `t${n % 2}` } : { urlPrefix: `https://example.com/${n}` },
  )) {
    created.unshift((await addSecret(world, scope)).signingSecret);
  }
  expect(await list()).toEqual({ signingSecrets: created, nextCursor: null });
  const pages = [await list("?limit=2")];
  while (pages.at(-1).nextCursor) pages.push(await list(`?limit=2&cursor=${pages.at(-1).nextCursor}`));
  expect(pages.map(({ signingSecrets }) => signingSecrets)).toEqual(
    times(4, (n) => created.slice(2 * n, 2 * n + 2)),
  );
  expect((await list("?tag=t1")).signingSecrets).toEqual(created.filter(({ tag }) => tag === "t1"));
  await expectRefusal(world.api("GET", "/credentials?cursor=abc"), 400, "cursor");
});

test("a list is paged past 1,000 without being asked", async () => {
  const { services, projectId } = world;
  const owner = { kind: "tag", name: "t" } as const;
  const signingSecrets = times(1001, (n) => ({
    id: newId(n, services.random),
    createdAt: iso(n),
    secret: GIVEN,
  }));
  await world.run(saveSecretSet(services, projectId, { owner, credentials: [], signingSecrets }));
  for (const { id } of signingSecrets)
    await world.run(putSecretRow(services, { projectId, list: "signingSecrets" }, { id, owner }));
  const first = await list();
  expect(first.signingSecrets).toHaveLength(1000);
  expect(await list(`?cursor=${first.nextCursor}`)).toMatchObject({
    signingSecrets: [{ id: signingSecrets[0].id }],
    nextCursor: null,
  });
});

test("a call that dies between its two writes leaves nothing in the list", async () => {
  await addSecret(world, { tag: "kept" });
  world.onCall({ function: "api", operation: "BatchWriteItem" }, "kill-after");
  expect((await world.api("POST", "/signing-secrets", { json: { tag: "lost" } })).status).toBeGreaterThan(
    499,
  );
  expect((await list()).signingSecrets).toMatchObject([{ tag: "kept" }]);
});

test("deleting a project leaves none of its secrets or tokens", async () => {
  serveTokens(world);
  await addSecret(world, { tag: "t" });
  await putKey(world, "key", { tag: "t", path: "/b" });
  await putCredential(world, { oauth2: CLIENT });
  await arrivalOf(world);
  const stored = () => world.items().filter(({ pk }) => /^V[LT]?#/.test(pk));
  expect(stored()).toHaveLength(6);
  await world.run(deleteProject(world.services, world.projectId));
  expect(stored()).toEqual([]);
});

describe("calls to AWS", () => {
  async function sendOnTheSecond() {
    const { scheduledAt } = await world.schedule({ url: "/api/a", tags: ["t0"], at: "now | add 3s" });
    await world.advance(5 * SECOND);
    return world.target.arrivals.at(-1).at - Date.parse(scheduledAt);
  }
  const secretCalls = async (work: () => Promise<unknown>) =>
    (await callsDuring(work)).filter(touchesSecrets).map(({ operation }) => operation);

  test("a project with no credential and no secret by tag makes none for them", async () => {
    await addSecret(world, { urlPrefix: world.target.url() });
    expect(await secretCalls(sendOnTheSecond)).toEqual([]);
  });

  test.each([2, 60])(
    "with %i tags, a send makes one read, and storing a secret three calls",
    async (count) => {
      for (let n = 0; n < count; n++) await addSecret(world, { tag: `t${n}` });
      await putKey(world, "key", { tag: "t0" });
      expect(await secretCalls(sendOnTheSecond)).toEqual(["GetItem"]);
      const storing = await secretCalls(() => addSecret(world, { tag: "new" }));
      expect(storing).toEqual(["GetItem", "BatchWriteItem", "PutItem"]);
    },
  );

  test("a batch for many customers reads their secrets in one call", async () => {
    await addSecret(world, { tag: "t0" });
    await world.bulk(times(30, (n) => ({ tags: [`t${n}`], at: "now | add 3s" })));
    expect(await secretCalls(() => world.advance(5 * SECOND))).toEqual(["BatchGetItem"]);
  });

  test("none stands between a trigger's second and its request, even when a token is fetched", async () => {
    serveTokens(world, { latencyMs: 100 });
    await addSecret(world, { tag: "t0" });
    await putCredential(world, { oauth2: CLIENT, tag: "t0" });
    expect([await sendOnTheSecond(), await sendOnTheSecond()]).toEqual([0, 0]);
    expect(world.target.arrivals.at(-1).status).toBe(200);
  });
});
