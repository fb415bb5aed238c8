import { expect, test } from "vitest";
import { HOUR, MINUTE, ok, SECOND } from "../support/world.ts";
import { qstashWorld, urlOf } from "./support.ts";

test("a schedule shows at once, runs in its zone after its delay, and tells of its last run", async () => {
  const { world, q, secondsOf } = await qstashWorld({ strict: { lagMs: 5 * SECOND } });
  const cron = "CRON_TZ=Europe/Paris 10 14 * * *";
  const { scheduleId } = await ok(
    q.post("/schedules", "/a", { Cron: ` ${cron} `, Delay: "90s", "Queue-Name": "q" }, "hi"),
  );
  const at = world.start + 10 * MINUTE;
  const shown = {
    scheduleId,
    cron,
    destination: urlOf("/a"),
    retries: 3,
    isPaused: false,
    body: "hi",
    delay: 90,
  };
  expect(await q.get("/schedules")).toMatchObject([{ ...shown, nextScheduleTime: at, queueName: "q" }]);
  await world.advance(MINUTE);
  expect(await q.get("/events")).toEqual({ events: [] });
  await world.advance(HOUR);
  expect(secondsOf("/a")).toEqual([690]);
  const { headers } = world.target.arrivals[0];
  expect(headers["upstash-schedule-id"]).toBe(scheduleId);
  expect(await q.get(`/schedules/${scheduleId}`)).toMatchObject({
    lastScheduleTime: at,
    lastScheduleStates: { [headers["upstash-message-id"]]: "SUCCESS" },
  });
});

test("its id replaces it wholly, and pausing works with either method", async () => {
  const { world, q, secondsOf } = await qstashWorld();
  await ok(q.post("/schedules", "/old", { Cron: "* * * * *", "Schedule-Id": "s", Label: "old" }));
  await ok(q.call("POST", "/schedules/s/pause"));
  await ok(q.post("/schedules", "/new", { Cron: "*/2 * * * *", "Schedule-Id": "s" }));
  expect(await q.get("/schedules")).toEqual([expect.not.objectContaining({ label: "old" })]);
  await world.advance(3 * MINUTE);
  await ok(q.call("PATCH", "/schedules/s/pause"));
  expect(await q.get("/schedules/s")).toMatchObject({ isPaused: true });
  await world.advance(2 * MINUTE);
  await ok(q.call("PATCH", "/schedules/s/resume"));
  await world.advance(2 * MINUTE);
  expect(["/old", "/new"].map(secondsOf)).toEqual([[], [120, 360]]);
  expect((await q.get("/events?state=CREATED")).events).toHaveLength(2);
});

test.each([false, true])(
  "deleting it (paused: %s) ends its runs but not their retries, and frees its id",
  async (isPaused) => {
    const { world, q, secondsOf } = await qstashWorld();
    world.target.on("/a", { status: 500 }, {});
    await ok(q.post("/schedules", "/a", { Cron: "* * * * *", "Schedule-Id": "s" }));
    await world.advance(65 * SECOND);
    if (isPaused) await ok(q.call("PATCH", "/schedules/s/pause"));
    await ok(q.call("DELETE", "/schedules/s"));
    expect([await q.get("/schedules"), (await q.call("GET", "/schedules/s")).status]).toEqual([[], 404]);
    await ok(q.post("/schedules", "/b", { Cron: "3 * * * *", "Schedule-Id": "s" }));
    await world.advance(5 * MINUTE);
    expect(["/a", "/b"].map(secondsOf)).toEqual([[60, 72], [180]]);
  },
);

test("one for a URL group follows the group's endpoints", async () => {
  const { world, q, secondsOf } = await qstashWorld();
  const change = (method: string, ...endpoints: object[]) =>
    q.call(method, "/topics/t/endpoints", { json: { endpoints } });
  const named = (name: string) => ({ name, url: urlOf(`/${name}`) });
  await ok(change("POST", named("a"), named("b")));
  await ok(q.post("/schedules", "t", { Cron: "* * * * *", "Schedule-Id": "s" }, "hi"));
  await world.advance(90 * SECOND);
  await ok(change("POST", named("c"), named("b")));
  await world.advance(MINUTE);
  await ok(change("DELETE", { name: "a" }, { url: urlOf("/c") }));
  await world.advance(MINUTE);
  expect(["/a", "/b", "/c"].map(secondsOf)).toEqual([[60, 120], [60, 120, 180], [120]]);
  expect(await q.get("/schedules")).toMatchObject([{ scheduleId: "s", destination: "t", body: "hi" }]);
  expect((await q.call("DELETE", "/topics/t")).body.error).toContain("The schedule s needs");
  await ok(q.call("DELETE", "/schedules/s"));
  await ok(q.call("DELETE", "/topics/t"));
  await world.advance(2 * MINUTE);
  expect([world.target.arrivals.length, await q.get("/topics")]).toEqual([6, []]);
});

test("only an admin key can lead its stored request to another origin", async () => {
  const { q, withRole } = await qstashWorld();
  const add = async (client, url: string) =>
    (await client.call("POST", "/topics/t/endpoints", { json: { endpoints: [{ url }] } })).status;
  const standard = await withRole("standard");
  expect(await add(standard, urlOf("/a"))).toBe(200);
  await ok(q.post("/schedules", "t", { Cron: "0 0 1 1 *" }));
  const other = "https://other.example.com/";
  expect([await add(standard, urlOf("/b")), await add(standard, other), await add(q, other)]).toEqual([
    200, 403, 200,
  ]);
});
