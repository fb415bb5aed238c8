import { expect } from "vitest";
import { button, countOf, dialog, field, panel, rows, test, textOf } from "./fixtures.ts";

test("each setting of the table is typed in Schedule, shown, and changed or removed in Edit", async ({
  open,
  api,
  target,
}) => {
  const page = await open("/schedule");
  await field(page, "URL").fill(target.url);
  await field(page, "After a delay").check();
  await field(page, "Custom key").fill("job");
  await page.getByText("More settings").click();
  await field(page, "Retry delays").fill("5s, soon");
  await field(page, "Retry on").selectOption("transient");
  await field(page, "Head start").fill("90m");
  await page.getByText("More settings").click();
  await button(page, "Schedule").click();
  await textOf(page.getByRole("alert")).toMatch(/^Retry delays must be .*"soon"/);
  await countOf(field(page, "Retry delays").and(page.locator(":focus"))).toBe(1);
  await field(page, "Retry delays").fill("5s, 5m");
  await button(page, "Schedule").click();
  await textOf(panel(page, "Details")).toMatch(/Retry delays 5s, 5m.*Head start 90m/);

  await button(page, "Edit").click();
  await field(page, "Head start").fill("");
  await field(page, "Attempts in all").fill("7");
  await button(page, "Save changes").click();
  await countOf(page.getByRole("dialog")).toBe(0);
  expect((await api.call("GET", "/triggers")).triggers).toMatchObject([
    { retryDelaysSeconds: [5, 300], retryOn: "transient", retryMaxAttempts: 7, prioritySeconds: 0 },
  ]);
});

test("a running job shows its progress, and a failure after its 202 is shown as one", async ({
  open,
  api,
  target,
}) => {
  target.answers.set("/job", { status: 202 });
  const [id] = await api.schedule({ path: "/job", ackTimeoutSeconds: 600 });
  await expect.poll(() => target.received.length).toBe(1);
  const tell = (path: string, body: object) =>
    fetch(`${target.received[0].headers["duecall-ack-url"]}${path}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    });
  await tell("/heartbeat", { progress: { done: 3, of: 10 } });
  const page = await open(`/triggers/${id}`);
  await textOf(page.locator("main > .notice")).toMatch(
    /fails after 10 min .*Progress \{ "done": 3, "of": 10 \}/,
  );
  await tell("", { outcome: "failed", body: "out of memory" });
  await textOf(rows(page, "Attempts").locator(".badge.tone-bad")).toBe("202");
  await textOf(page.locator(".details")).toContain("out of memory");
});

test("dead letters are dismissed singly and by filter", async ({ open, api, target }) => {
  target.answers.set("/broken", { status: 500 });
  const ids = await api.schedule({ path: "/broken" }, { path: "/broken" });
  await api.reach("completed", ...ids);
  const page = await open(`/triggers/${ids[0]}`);
  await button(page, "Dismiss").click();
  await button(page, "Dismiss it").click();
  await textOf(page.locator("main > .notice")).toContain("It was dismissed");
  const list = await open("/triggers?outcome=failed");
  await button(list, "Dismiss matching…").click();
  await button(list, "Dismiss 1 trigger").click();
  await textOf(list.locator("main")).toContain("No trigger matches");
  await field(list, "Outcome").selectOption("Dismissed");
  await countOf(rows(list, "Triggers")).toBe(2);
});

test("a policy takes a list of waits, with a preview, and a tag that a 410 disabled says so", async ({
  open,
  api,
  target,
}) => {
  target.answers.set("/gone", { status: 410 });
  const page = await open("/policies");
  await button(page, "Add policy").click();
  await field(page, "Tag").fill("hooks");
  await field(page, "List").check();
  await field(page, "Retry delays").fill("5s, 5m");
  await textOf(dialog(page)).toContain("Attempt 2 5 s Attempt 3 5 min A dead letter after 5 min 5 s");
  await field(page, "Disable the tag on a 410").check();
  await button(page, "Save policy").click();
  await countOf(rows(page, "Tag policies")).toBe(1);
  await api.schedule({ path: "/gone", tags: ["hooks"] });
  await textOf(rows(page, "Tag policies")).toMatch(/Disabled by a 410.*until someone releases it/);
});

test("a list says when its period reaches past retention", async ({ open }) => {
  await textOf((await open("/executions?since=2020-01-01")).locator("main")).toMatch(
    /What ended before .* is no longer kept/,
  );
});

test("an answer that was kept whole is shown whole", async ({ open, api, target }) => {
  target.answers.set("/llm", { body: `${"word ".repeat(10_000)}THE END` });
  await api.reach("completed", ...(await api.schedule({ path: "/llm", keepResponse: true })));
  const page = await open("/executions");
  await button(page, "Details of attempt 1").click();
  await textOf(page.locator(".details")).toContain("only the start is shown");
  expect(await page.content()).not.toContain("THE END");
  await button(page, "Show the whole answer").click();
  await textOf(page.locator(".details pre").first()).toMatch(/THE END$/);
});

test("a trigger shows whether its callback has arrived, and why not", async ({ open, api, target }) => {
  target.answers.set("/down", { status: 503 });
  const [told, untold] = await api.schedule(
    { callbackUrl: `${target.url}/up` },
    { callbackUrl: `${target.url}/down` },
  );
  await textOf(panel(await open(`/triggers/${told}`), "Details")).toContain("Callback Delivered");
  await textOf(panel(await open(`/triggers/${untold}`), "Details")).toMatch(/Callback Pending .*503/);
});
