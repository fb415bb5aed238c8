import { expect } from "vitest";
import { button, countOf, dialog, field, link, PHONE, panel, rows, test, textOf } from "./fixtures.ts";

const LATER = "now | add 1h";

test("under a pattern, each panel of the overview works, and each tile opens what it counted", async ({
  open,
  api,
  target,
}) => {
  target.answers.set("/broken", { status: 400 }).set("/flaky", { status: 500 });
  await api.call("POST", "/tag-policies", {
    tag: "customer:*",
    retryStrategy: "fixed",
    retryInitialDelaySeconds: 3600,
  });
  const [flaky, ...ended] = await api.schedule(
    { title: "Flaky", path: "/flaky", tags: ["customer:1"] },
    { title: "Broken", path: "/broken", tags: ["customer:2"] },
    { tags: ["customer:3"] },
    { path: "/broken" },
  );
  await api.reach("retrying", flaky);
  await api.reach("completed", ...ended);
  const page = await open("/?tag=customer:*&range=6h");
  await textOf(rows(page, "Latest dead letters").locator(".name")).toBe("Broken");
  await textOf(rows(page, "Retrying").locator(".name")).toBe("Flaky");
  await textOf(page.locator(".tiles")).toContain("Failed attempts 2 0 retries made");
  for (const [tile, count] of [1, 2, 1, 3].entries()) {
    await page.locator(".tile").nth(tile).click();
    await countOf(rows(page, "Executions")).toBe(count);
    const hoursBack =
      (Date.now() - Date.parse(String(new URL(page.url()).searchParams.get("since")))) / 3_600_000;
    expect(Math.round(hoursBack)).toBe(6);
    await page.goBack();
  }
  await link(page, "Tag policies").click();
  await link(rows(page, "Tag policies"), "customer:*").click();
  await countOf(rows(page, "Triggers")).toBe(3);
});

test("a project's pause counts what waits, and leads to it", async ({ open, api }) => {
  await api.call("POST", "/pauses", {});
  await api.reach("queued", ...(await api.schedule({}, { tags: ["mail"] }, { tags: ["mail"] })));
  const page = await open("/");
  await textOf(rows(page, "Tags with a backlog")).toMatch(/no tag.* 1 oldest.*mail.* 2 oldest/);
  await textOf(page.locator("main > .notice")).toContain("3 triggers wait");
  await link(rows(page, "Pauses"), "3 triggers").click();
  await countOf(rows(page, "Triggers")).toBe(3);
});

test("a held tag with nothing waiting is listed, and says so when its wait has run out", async ({
  open,
  api,
  target,
}) => {
  target.answers.set("/down", { status: 500 });
  await api.call("POST", "/tag-policies", { tag: "crm", breakerFailures: 1, breakerProbeSeconds: 600 });
  const [id] = await api.schedule({ path: "/down", tags: ["crm"] });
  await expect.poll(async () => (await api.call("GET", "/tags/crm")).hold).not.toBeNull();
  if ((await api.trigger(id)).status !== "completed") await api.call("POST", `/triggers/${id}/cancel`);
  const page = await open("/");
  await textOf(rows(page, "Tags with a backlog")).toMatch(/crm Held by its breaker.*Held from/);
  await page.clock.setFixedTime(Date.now() + 601_000);
  await textOf(rows(page, "Tags with a backlog")).toMatch(/crm Next request is a test.*Its wait ended/);
});

test("a cron promises no run that was made early, and Edit shows and removes its expiry", async ({
  open,
  api,
}) => {
  const [id] = await api.schedule({ scheduledAt: "cron(0 0 29 2 *)", expiresAt: "now | add 2h" });
  const [run] = (await api.call("GET", `/triggers?recurringId=${id}`)).triggers;
  await api.call("POST", `/triggers/${run.id}/run`);
  const page = await open(`/triggers/${id}`);
  const first = await page.locator(".runs time").first().getAttribute("datetime");
  expect(Date.parse(String(first))).toBeGreaterThan(Date.parse(run.scheduledAt));

  await button(page, "Edit").click();
  expect(await field(page, "Expires").inputValue()).toBe("now | add 2h");
  await field(page, "Expires").fill("");
  await button(page, "Save changes").click();
  await textOf(panel(page, "Details")).not.toContain("Expires");
});

test("a period from a minute to the same minute holds all of it", async ({ open, api }) => {
  await api.schedule(
    { title: "In", scheduledAt: "2020-06-01T15:22:22+05:30" },
    { scheduledAt: "2020-06-01T15:23:00+05:30" },
  );
  const page = await open("/triggers?since=2020-06-01T09:52:00.000Z");
  await field(page, "To").fill("2020-06-01T15:22");
  await page.keyboard.press("Enter");
  await textOf(rows(page, "Triggers").locator(".name")).toBe("In");
  await field(page, "To").fill("2020-06-01T15:00");
  await page.keyboard.press("Enter");
  await textOf(page.getByRole("alert")).toContain("From must not be later than To");
});

test("Replay dead letters keeps to the list's period and trigger", async ({ open, api, target }) => {
  target.answers.set("/bill", { status: 500 });
  const ends: string[] = [];
  const ids: string[] = [];
  for (const title of ["Early", "Middle", "Late"]) {
    ids.push(...(await api.schedule({ title, path: "/bill" })));
    await api.reach("completed", ...ids);
    ends.push(new Date().toISOString());
  }
  const page = await open(`/executions?since=${ends[0]}&until=${ends[1]}`);
  await button(page, "Replay dead letters…").click();
  await textOf(dialog(page)).toContain("1 trigger will be replayed");
  const other = await open(`/executions?triggerId=${ids[2]}`);
  await button(other, "Replay this trigger…").click();
  await textOf(dialog(other)).toContain("Late");
});

test("a change by filter warns of a shift into the past, and refuses a lone comma in the page's words", async ({
  open,
  api,
  target,
}) => {
  await api.schedule({ tags: ["promo"], scheduledAt: LATER });
  const page = await open("/triggers?tag=promo");
  await button(page, "Change matching…").click();
  await field(page, "Move by").fill("-30d");
  await textOf(dialog(page)).toContain("due within 30d is sent at once");
  await field(page, "What to change").selectOption("tags");
  await field(page, "Tags").fill(" , ");
  await textOf(page.getByRole("alert")).toBe("Tags must name at least one tag");
  await field(page, "What to change").selectOption("origin");
  await field(page, "Origin").fill(`${target.url}/path`);
  await textOf(page.getByRole("alert")).toMatch(/^Origin must .*choose "Their whole URL"$/);
});

test("Schedule tells of a header that would be dropped, and of a time that the clocks skip", async ({
  open,
  api,
  target,
}) => {
  const page = await open("/schedule");
  await field(page, "URL").fill(target.url);
  await field(page, "Headers").fill(`Authorization: Bearer ${api.apiKey}`);
  await button(page, "Schedule").click();
  await textOf(page.getByRole("alert")).toContain(
    "the key that you are signed in with, as Authorization does",
  );

  const year = new Date().getFullYear() + 1;
  const lastSundayOfMarch = 31 - new Date(Date.UTC(year, 2, 31)).getUTCDay();
  await field(page, "At a time").check();
  await field(page.locator("main"), "Time zone").fill("Europe/Berlin");
  await field(page, "Date and time").fill(`${year}-03-${lastSundayOfMarch}T02:30`);
  await textOf(panel(page, "When")).toContain("skip 02:30 on that day, so it is sent at 03:");
});

test("on a phone, a list starts on the first screen, and its filters unfold", async ({ open, api }) => {
  await api.reach("completed", ...(await api.schedule({ tags: ["mail"] })));
  for (const list of ["Triggers", "Executions"]) {
    const page = await open(`/${list.toLowerCase()}?tag=mail`, PHONE);
    expect((await rows(page, list).boundingBox())?.y).toBeLessThan(PHONE.viewport.height / 2);
    await button(page, "Filters (1 set)").tap();
    await field(page, "Outcome").selectOption("Failed");
    await countOf(rows(page, list)).toBe(0);
  }
});
