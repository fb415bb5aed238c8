import { expect } from "vitest";
import { button, countOf, field, link, rows, test, textOf } from "./fixtures.ts";

const LATER = "now | add 1h";

test("filters are kept in the address, through a reload and the back button", async ({
  open,
  api,
  target,
}) => {
  target.answers.set("/broken", { status: 500 });
  const sent = await api.schedule(
    { title: "Failed bill", path: "/broken", tags: ["billing"] },
    { title: "Paid bill", tags: ["billing"] },
  );
  await api.schedule({ title: "Mail", scheduledAt: LATER, customKey: "50%25 off & more" });
  await api.reach("completed", ...sent);
  const page = await open("/triggers");
  const names = rows(page, "Triggers").locator(".name");
  await countOf(names).toBe(3);

  await field(page, "Tag").fill(" billing ");
  await page.keyboard.press("Enter");
  await countOf(names).toBe(2);
  await field(page, "Outcome").selectOption("Failed");
  await textOf(names).toBe("Failed bill");
  expect(new URL(page.url()).search).toBe("?tag=billing&outcome=failed");
  await page.reload();
  await textOf(names).toBe("Failed bill");
  await page.goBack();
  await countOf(names).toBe(2);

  await link(page, "Clear filters").click();
  await field(page, "Custom key").fill("50%25 off & more");
  await page.keyboard.press("Enter");
  await textOf(names).toBe("Mail");
  await field(page, "Status").selectOption("Cancelled");
  await textOf(page.locator("main")).toContain("No trigger matches");
});

test("a period is chosen by name, or between two local times", async ({ open, api }) => {
  await api.schedule(
    { title: "Skipped", scheduledAt: "2020-06-01T03:00:00Z" },
    { title: "Earlier", scheduledAt: "2020-06-01T02:00:00Z" },
    { title: "Coming", scheduledAt: LATER },
  );
  const page = await open("/triggers");
  const names = rows(page, "Triggers").locator(".name");
  await field(page, "Scheduled").selectOption("Upcoming");
  await textOf(names).toBe("Coming");
  await field(page, "Scheduled").selectOption("Between…");
  await field(page, "From").fill("2020-06-01T08:00");
  await field(page, "To").fill("2020-06-01T09:00");
  await page.keyboard.press("Enter");
  await textOf(names).toBe("Skipped");
  expect(new URL(page.url()).searchParams.get("since")).toBe("2020-06-01T02:30:00.000Z");
});

test("a match behind an empty page is found, and is never reported missing", async ({ open, api }) => {
  await api.schedule({ title: "Needle", scheduledAt: LATER });
  for (const count of [1000, 100]) await api.schedule(...Array(count).fill({ scheduledAt: "2020-01-01" }));
  expect(await api.call("GET", "/triggers?since=now")).toEqual({
    triggers: [],
    nextCursor: expect.any(String),
  });

  const page = await open("/triggers");
  await countOf(rows(page, "Triggers")).toBe(50);
  await button(page, "Show more").click();
  await countOf(rows(page, "Triggers")).toBe(100);

  await page.evaluate(`new MutationObserver(() => { window.sawEmpty ||= !!document.querySelector(".empty"); })
    .observe(document.body, { childList: true, subtree: true })`);
  await field(page, "Scheduled").selectOption("Upcoming");
  await textOf(rows(page, "Triggers").locator(".name")).toBe("Needle");
  expect(await page.evaluate("window.sawEmpty")).toBe(false);
});

test("cancelling by filter counts first, and leaves other triggers alone", async ({ open, api }) => {
  const tagged = { tags: ["promo"], scheduledAt: LATER };
  const ids = await api.schedule(tagged, tagged, { scheduledAt: LATER });
  const statuses = () => Promise.all(ids.map(async (id) => (await api.trigger(id)).status));
  const page = await open("/triggers?tag=promo");
  await button(page, "Cancel matching…").click();
  await textOf(page.getByRole("dialog")).toContain("2 triggers will be cancelled");
  expect(await statuses()).toEqual(["registered", "registered", "registered"]);
  await button(page, "Cancel 2 triggers").click();
  await textOf(rows(page, "Triggers").locator(".badge")).toBe("Cancelled Cancelled");
  expect(await statuses()).toEqual(["cancelled", "cancelled", "registered"]);
});

test("replaying by a filter leaves out successes, and warns if it asks for them", async ({ open, api }) => {
  await api.reach("completed", ...(await api.schedule({ tags: ["billing"] })));
  const page = await open("/triggers?tag=billing");
  await button(page, "Replay matching…").click();
  await textOf(page.getByRole("dialog")).toContain("Nothing to replay");
  await button(page, "Go back").click();
  await field(page, "Outcome").selectOption("Succeeded");
  await button(page, "Replay matching…").click();
  await textOf(page.getByRole("dialog")).toMatch(/1 trigger will be replayed.*already succeeded/);
});

test("the search box finds a trigger by id or by custom key", async ({ open, api }) => {
  const [id] = await api.schedule(
    { title: "Wanted", customKey: "order/42", scheduledAt: LATER },
    { scheduledAt: LATER },
  );
  const page = await open("/");
  const search = field(page, "Find a trigger by id or custom key");
  await search.fill(` ${id} `);
  await search.press("Enter");
  await textOf(page.locator("h1")).toBe("Wanted");
  await search.fill("order/42");
  await search.press("Enter");
  await textOf(rows(page, "Triggers").locator(".name")).toBe("Wanted");
});

test("times are local, with UTC in the tooltip and one switch away", async ({ open, api }) => {
  await api.schedule({ scheduledAt: "2020-06-01T03:00:00Z" });
  const page = await open("/triggers");
  const time = rows(page, "Triggers").locator("time").first();
  await textOf(time).toBe("Jun 1, 2020, 08:30:00");
  expect(await time.getAttribute("title")).toContain("2020-06-01T03:00:00.000Z");
  await field(page, "UTC").check();
  await page.reload();
  await textOf(time).toBe("Jun 1, 2020, 03:00:00");
});

test("a search with no end in sight stops to ask, and does not claim that nothing matches", async ({
  open,
}) => {
  const page = await open("/policies");
  await field(page, "Paused").check();
  let calls = 0;
  await page.route("**/v1/triggers?*", (route) => {
    calls++;
    return route.fulfill({ json: { triggers: [], nextCursor: calls < 105 ? String(calls) : null } });
  });
  await link(page, "Triggers").click();
  await textOf(page.locator(".empty")).toContain("Older records have not been searched yet");
  expect(calls).toBe(100);
  await button(page, "Keep searching").click();
  await textOf(page.locator(".empty")).toContain("No triggers yet");
});
