import { beforeEach, describe, expect, test } from "vitest";
import { createWorld, ok, type World } from "../support/world.ts";

let world: World;
beforeEach(async () => {
  world = await createWorld();
});

const KINDS = [
  {
    path: "/tag-policies",
    one: "tagPolicy",
    all: "tagPolicies",
    body: (n) => ({ tag: "a", maxConcurrent: n }),
  },
  { path: "/pauses", one: "pause", all: "pauses", body: (n) => ({ tag: "a", note: `note ${n}` }) },
];

describe.each(KINDS)("$path", ({ path, one, all, body }) => {
  const post = (n: number, headers = {}) => world.api("POST", path, { json: body(n), headers });
  const stored = async () => (await ok(world.api("GET", path)))[all];

  test("every change replaces the version, even one that changes nothing", async () => {
    const versions = [];
    for (const n of [1, 2, 1, 1]) versions.push((await ok(post(n)))[one].version);
    expect(new Set(versions).size).toBe(4);
    expect((await stored())[0].version).toBe(versions[3]);
  });

  test("of eight that change one version together, one wins", async () => {
    const { version } = (await ok(post(1)))[one];
    const replies = await Promise.all([2, 3, 4, 5, 6, 7, 8, 9].map((n) => post(n, { "If-Match": version })));
    expect(replies.map(({ status }) => status).sort()).toEqual([200, ...Array(7).fill(412)]);
    expect(replies.find(({ status }) => status === 412).body._tag).toBe("PreconditionFailed");
    expect(await stored()).toEqual([replies.find(({ status }) => status === 200).body[one]]);
  });

  test("of those that create one together, one wins", async () => {
    const replies = await Promise.all([1, 2, 3].map((n) => post(n, { "If-None-Match": "*" })));
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 412, 412]);
  });

  test("a version may be quoted, weak or one of a list", async () => {
    let { version } = (await ok(post(1)))[one];
    for (const form of ['"V"', 'W/"V"', '"other", "V"', "*"])
      ({ version } = (await ok(post(2, { "if-match": form.replace("V", version) })))[one]);
  });

  test("a delete needs the latest version, and one that is gone is not brought back", async () => {
    const first = (await ok(post(1)))[one];
    const second = (await ok(post(2)))[one];
    const remove = ({ version }) =>
      world.api("DELETE", `${path}/${first.id}`, { headers: { "if-match": version } });
    expect((await remove(first)).status).toBe(412);
    expect(await stored()).toEqual([second]);
    await ok(remove(second));
    expect((await post(3, { "if-match": second.version })).status).toBe(412);
    expect(await stored()).toEqual([]);
  });
});

test("a policy that was read can be sent back on condition of its version, once", async () => {
  const policy = await world.putPolicy({ tag: "a", maxConcurrent: 1 });
  const put = () =>
    world.api("PUT", `/tag-policies/${policy.id}`, {
      json: { ...policy, maxConcurrent: 2 },
      headers: { "if-match": policy.version },
    });
  expect([(await put()).status, (await put()).status]).toEqual([200, 412]);
});
