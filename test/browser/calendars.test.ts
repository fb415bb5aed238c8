import { expect } from "vitest";
import { button, countOf, dialog, field, panel, rows, test, textOf } from "./fixtures.ts";
import { loseReply } from "./replies.ts";

const YEAR = new Date().getFullYear() + 2;

test("a pasted rule is said in words, and previewed in both zones with its hours", async ({
  open,
  target,
}) => {
  const page = await open("/schedule");
  await field(page, "URL").fill(target.url);
  await field(page, "Recurring").check();
  await field(page, "Cron").fill(
    `DTSTART;TZID=Asia/Tokyo:${YEAR}0301T070000 RRULE:FREQ=DAILY;INTERVAL=2;COUNT=2`,
  );
  await textOf(panel(page, "When")).toMatch(
    /Every 2 days.*03:30:00 GMT\+5:30 .*Mar 1, 07:00:00 in Asia\/Tokyo/,
  );
  await page.getByText("More settings").click();
  await field(page, "Hours").fill("09:00-17:00");
  const opening = /Mar 1, 09:00:00 in Asia\/Tokyo.*Mar 3, 09:00:00 in Asia\/Tokyo/;
  await textOf(panel(page, "When")).toMatch(opening);
  await button(page, "Schedule").click();
  await textOf(panel(page, "Schedule")).toMatch(/Every 2 days.*rrule\(/);
  await textOf(panel(page, "Schedule")).toMatch(opening);
  await countOf(page.locator(".runs li")).toBe(2);
});

test("the next runs of a spread rate are those that are made, and Edit keeps its start", async ({
  open,
  api,
}) => {
  const [id] = await api.schedule({
    scheduledAt: "rate(90 minutes)",
    startsAt: `${YEAR}-01-01`,
    spreadSeconds: 20_000,
    maxRuns: 3,
    customKey: "sync",
  });
  const { scheduledAt } = await api.trigger(id);
  const page = await open(`/triggers/${id}`);
  await textOf(panel(page, "Schedule")).toMatch(/Every 90 minutes.*3 runs left/);
  const runs = () =>
    page
      .locator("main .runs li > time")
      .evaluateAll((times) => times.map((time) => time.getAttribute("datetime")));
  const expected = [0, 1, 2].map((run) => new Date(Date.parse(scheduledAt) + run * 5_400_000).toISOString());
  await expect.poll(runs).toEqual(expected);
  await button(page, "Edit").click();
  await expect
    .poll(() => dialog(page).locator(".runs time").first().getAttribute("datetime"))
    .toBe(scheduledAt);
  await field(page, "Cron").fill("rate(2 hours)");
  await button(page, "Save changes").click();
  await textOf(panel(page, "Schedule")).toContain("Every 2 hours");
  expect((await api.trigger(id)).scheduledAt).toBe(scheduledAt);
});

test("a trigger outside its hours says when they open, and a finished schedule offers no change", async ({
  open,
  api,
}) => {
  const hour = String((new Date().getUTCHours() + 3) % 24).padStart(2, "0");
  const [waiting, finished] = await api.schedule(
    { hours: `${hour}:00-${hour}:30` },
    { scheduledAt: "rate(1 second)", maxRuns: 1 },
  );
  await textOf((await open(`/triggers/${waiting}`)).locator("main > .notice")).toMatch(
    /Outside its hours. They open in 2 h/,
  );
  await api.reach("completed", finished);
  const page = await open(`/triggers/${finished}`);
  await textOf(panel(page, "Schedule")).toContain("It has made its last run");
  await textOf(page.locator(".page-header button")).toBe("Erase Backfill");
});

test("a backfill counts first, in the trigger's zone, and makes its runs once after a lost reply", async ({
  open,
  api,
  target,
}) => {
  const [id] = await api.schedule({ scheduledAt: "cron(0 9 29 2 *)", timezone: "Asia/Tokyo" });
  const page = await open(`/triggers/${id}`);
  await button(page, "Backfill").click();
  await field(page, "From").fill("2020-02-29T09:00");
  await field(page, "To").fill("2024-02-29T09:00");
  await countOf(button(page, "Make 2 runs")).toBe(1);
  await loseReply(page, "POST /triggers/.*/backfill");
  await button(page, "Make 2 runs").click();
  await textOf(page.getByRole("alert")).toContain("did not answer");
  await button(page, "Make 2 runs").click();
  await countOf(rows(page, "Instances").filter({ hasText: "Succeeded" })).toBe(2);
  expect(await rows(page, "Instances").count()).toBe(3);
  expect(target.received.map(({ headers }) => headers["duecall-scheduled-at"]).sort()).toEqual([
    "2020-02-29T00:00:00.000Z",
    "2024-02-29T00:00:00.000Z",
  ]);
});
