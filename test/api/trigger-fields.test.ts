import { describe, expect, test } from "vitest";
import { FIELD_LIST } from "../../shared/rules/trigger-fields.ts";
import { SETTING_EXAMPLES } from "../support/setting-examples.ts";
import { createWorld, ok, type World } from "../support/world.ts";
import { expectNothingStored, listed } from "./checks.ts";

const post = (world: World, path: string, json: object) => ok(world.api("POST", path, { json }));

test("no two fields share a header or a label", () => {
  for (const part of ["header", "label"])
    expect(new Set(FIELD_LIST.map(([, field]) => field[part])).size).toBe(FIELD_LIST.length);
});

describe.each(SETTING_EXAMPLES)("$name", ({ name, field, text, value, shown, unset, scheduledAt }) => {
  const itemIn = (world: World, fields = {}) => ({
    url: world.target.url(),
    scheduledAt,
    customKey: "a",
    ...fields,
  });
  const create = async (world: World, fields = {}) =>
    (await post(world, "/bulk", { items: [itemIn(world, fields)] })).results[0].triggerId;

  test("is taken from its header and from an item, and shown", async () => {
    const world = await createWorld();
    const { triggerId } = await world.schedule({
      at: scheduledAt,
      customKey: "b",
      headers: { [field.header]: text },
    });
    expect((await world.trigger(triggerId))[name]).toEqual(shown);
    expect((await world.trigger(await create(world, { [name]: value })))[name]).toEqual(shown);
  });

  test("is not stored while it is unset or has its default", async () => {
    const world = await createWorld();
    const id = await create(world, { [name]: field.default ?? null });
    expect((await world.trigger(id))[name]).toEqual(unset);
    expect(JSON.stringify(world.items())).not.toContain(`\\"${name}\\"`);
  });

  test("is set by PATCH, kept by another, and removed by null", async () => {
    const world = await createWorld();
    const id = await create(world);
    const patch = async (json) => (await ok(world.api("PATCH", `/triggers/${id}`, { json }))).trigger[name];
    expect(await patch({ [name]: value })).toEqual(shown);
    expect(await patch({ headers: { a: "b" } })).toEqual(shown);
    expect(await patch({ [name]: null })).toEqual(unset);
  });

  test("fares in an edit that leaves it out as its entry says", async () => {
    const world = await createWorld();
    const id = await create(world, { [name]: value });
    expect(await create(world)).toBe(id);
    expect((await world.trigger(id))[name]).toEqual(
      field.edit === "replaces" ? (field.default ?? null) : shown,
    );
  });

  test("counts in /declare's comparison", async () => {
    const world = await createWorld();
    const declare = (fields) => post(world, "/declare", { scope: "s", items: [itemIn(world, fields)] });
    await declare({});
    expect((await declare({ [name]: field.default ?? null })).unchanged).toEqual(["a"]);
    // To say `keep` is to ask for no update.
    expect((await declare({ [name]: value })).updated).toEqual(name === "ifExists" ? [] : ["a"]);
    expect((await declare({ [name]: value })).unchanged).toEqual(["a"]);
  });

  if (field.needs) {
    test("is refused on a trigger that it does not suit", async () => {
      const world = await createWorld();
      const call = () => world.tryBulk([{ [name]: value }]);
      await expectNothingStored(world, call, 400, `items[0].${name}`);
    });
  } else {
    test("is handed to a cron's instances", async () => {
      const world = await createWorld();
      await create(world, { scheduledAt: "cron(0 9 * * *)", [name]: value });
      expect(await listed(world, { kind: "instance" })).toMatchObject([{ [name]: shown }]);
    });
  }
});
