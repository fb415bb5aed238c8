import { expect, test } from "vitest";
import { expectRefusal } from "../api/checks.ts";
import { HOUR, ok, type World } from "../support/world.ts";
import { arrivalOf, CLIENT, putCredential, quietWorld, serveTokens, tokenRequests } from "./rig.ts";

const change = (world: World, id: string, json: object) => world.api("PATCH", `/credentials/${id}`, { json });

test("one header is replaced by id and the others stay, also under a prefix that is masked", async () => {
  const world = await quietWorld();
  const path = "/api/bot0123456789abcdefWXYZ";
  const before = await putCredential(world, {
    path,
    tag: "a",
    headers: { "X-Key": "old", "X-Org": "org", "X-Gone": "1" },
  });
  await world.advance(HOUR);
  const { credential } = await ok(change(world, before.id, { headers: { "x-KEY": "new", "x-gone": null } }));
  const updatedAt = new Date(world.start + HOUR).toISOString();
  expect(credential).toEqual({ ...before, headerNames: ["x-org", "x-key"], updatedAt });
  const { headers } = await arrivalOf(world, { url: path, tags: "a" });
  expect([headers["x-key"], headers["x-org"], headers["x-gone"]]).toEqual(["new", "org", undefined]);
});

test("two changes at once both hold", async () => {
  const world = await quietWorld({ latencyMs: 4 });
  const { id } = await putCredential(world, { headers: { A: "1", B: "1" } });
  await Promise.all([{ A: "2" }, { B: "2" }].map((headers) => ok(change(world, id, { headers }))));
  expect((await arrivalOf(world)).headers).toMatchObject({ a: "2", b: "2" });
});

test("a client's new secret fetches a new token, with the scope that it had", async () => {
  const world = await quietWorld();
  serveTokens(world);
  const { id } = await putCredential(world, { oauth2: { ...CLIENT, scope: "read" } });
  await arrivalOf(world);
  await ok(change(world, id, { oauth2: { clientSecret: "rotated" } }));
  await world.advance(HOUR / 60);
  await arrivalOf(world);
  expect(tokenRequests(world)[1]).toMatchObject({
    headers: { authorization: `Basic ${btoa("duecall:rotated")}` },
    text: expect.stringContaining("scope=read"),
  });
});

test.each([
  [{ oauth2: CLIENT }, { headers: { A: "1" } }, "type, which is oauth2"],
  [{ oauth2: CLIENT }, { oauth2: { tokenUrl: "https://other.example.com" } }, "together with clientSecret"],
  [{ oauth2: CLIENT }, { oauth2: { clientSecret: null } }, "clientSecret"],
  [{ headers: { A: "1" } }, { headers: { a: null } }, "at least one header"],
  [{ headers: { A: "1" } }, { headers: { Host: "b" } }, "Duecall sets itself"],
  [{ headers: { A: "1" } }, {}, "exactly one of"],
])("%j can't be changed by %j", async (stored, changes, cause) => {
  const world = await quietWorld();
  await expectRefusal(change(world, (await putCredential(world, stored)).id, changes), 400, cause);
});

test("another project's credential, or a deleted one, is not found", async () => {
  const world = await quietWorld();
  const { id } = await putCredential(world, { headers: { A: "1" } });
  const json = { headers: { A: "2" } };
  await expectRefusal((await world.addProject()).api("PATCH", `/credentials/${id}`, { json }), 404);
  await ok(world.api("DELETE", `/credentials/${id}`));
  await expectRefusal(change(world, id, json), 404);
});
