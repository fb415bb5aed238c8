import { expect, test } from "vitest";
import { createWorld, MINUTE, SECOND } from "../support/world.ts";

test.each([
  ["keeps its time", "cron(0 * * * *)", "2029-06-01T14:00:00.000Z"],
  ["moves it", "cron(30 * * * *)", "2029-06-01T13:30:00.000Z"],
])("an edit that %s reaches the pending instance that was skipped for quota", async (_, at, scheduledAt) => {
  const world = await createWorld({ quota: 1 });
  const { triggerId } = await world.schedule({ url: "/old", at: "cron(0 * * * *)" });
  await world.advance(61 * MINUTE);
  await world.schedule({ triggerId, url: "/new", at });
  await world.advance(SECOND);

  const skipped = (await world.triggers()).filter(({ status }) => status === "skipped");
  expect(skipped).toMatchObject([{ scheduledAt, url: world.target.url("/new") }]);
  await world.replay(skipped[0].id);
  await world.advance(SECOND);
  expect(world.target.arrivals.map(({ path }) => path)).toEqual(["/old", "/new"]);
});
