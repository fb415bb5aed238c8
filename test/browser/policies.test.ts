import { expect } from "vitest";
import { button, countOf, dialog, field, rows, test, textOf } from "./fixtures.ts";

test("a policy is added with a preview of its retry delays", async ({ open, api }) => {
  const page = await open("/policies");
  await textOf(page.locator("main")).toContain("No policies yet");
  await button(page, "Add policy").click();
  await field(page, "Tag").fill(" emails ");
  await button(page, "Save policy").click();
  await textOf(page.getByRole("alert")).toContain("At least one of");

  await button(page, "Add a window").click();
  await field(page, "Requests").fill("2.5");
  await field(page, "Unit").selectOption("minutes");
  await field(page, "Exponential").check();
  await field(page, "First delay (seconds)").fill("10");
  await field(page, "Longest delay (seconds)").fill("60");
  await field(page, "Attempts in all").fill("5");
  await textOf(page.locator(".retry-preview")).toMatch(
    /2 10 s Attempt 3 20 s Attempt 4 40 s Attempt 5 1 min A dead letter after 2 min 10 s/,
  );
  await page.getByLabel("Jitter").check();
  await textOf(page.locator(".retry-preview")).toContain("Attempt 5 30 s – 1 min 30 s");
  await button(page, "Save policy").click();

  await textOf(rows(page, "Tag policies")).toMatch(
    /emails History 0 of 2 per 1m .*Doubling from 10 s, 5 attempts/,
  );
  expect(await api.policies()).toMatchObject([
    {
      tag: "emails",
      throughput: { "1m": 2.5 },
      retryMaxDelaySeconds: 60,
      retryJitter: true,
      maxConcurrent: null,
    },
  ]);
});

test("replacing a policy is warned of, even one made while the form was open", async ({ open, api }) => {
  const page = await open("/policies");
  await button(page, "Add policy").click();
  await field(page, "Tag").fill("emails");
  await field(page, "Timeout (seconds)").fill("30");
  await api.call("POST", "/tag-policies", { tag: "emails", maxConcurrent: 7 });
  await button(page, "Save policy").click();
  await textOf(page.getByRole("dialog", { name: "Replace the policy for emails?" })).toContain("7 at a time");
  await page.keyboard.press("Escape");
  await countOf(page.getByRole("dialog")).toBe(1);
  expect(await api.policies()).toMatchObject([{ maxConcurrent: 7, requestTimeoutSeconds: null }]);

  await button(page, "Save policy").click();
  await button(page, "Replace policy").click();
  await countOf(page.getByRole("dialog")).toBe(0);
  expect(await api.policies()).toMatchObject([{ maxConcurrent: null, requestTimeoutSeconds: 30 }]);
});

test("an edit keeps what someone else changed meanwhile, and a delete asks first", async ({ open, api }) => {
  const { tagPolicy } = await api.call("POST", "/tag-policies", { tag: "emails", maxConcurrent: 2 });
  const page = await open("/policies");
  await button(page, "Edit emails").click();
  await api.call("PUT", `/tag-policies/${tagPolicy.id}`, { throughput: { "1s": 0 } });
  await field(page, "Requests in flight at once").fill("");
  await button(page, "Save policy").click();
  await countOf(page.getByRole("dialog")).toBe(0);
  expect(await api.policies()).toMatchObject([{ maxConcurrent: null, throughput: { "1s": 0 } }]);

  await button(page, "Delete emails").click();
  await button(page, "Delete policy").click();
  await textOf(page.locator("main")).toContain("No policies yet");
  expect(await api.policies()).toEqual([]);
});

test("two edits of one policy are merged by window, and a clash is shown before it is overwritten", async ({
  open,
  api,
}) => {
  const { tagPolicy } = await api.call("POST", "/tag-policies", { tag: "emails", throughput: { "1m": 5 } });
  const colleagueSets = (json: object) => api.call("PUT", `/tag-policies/${tagPolicy.id}`, json);
  const page = await open("/policies");
  await button(page, "Edit emails").click();
  await field(page, "Requests").fill("9");
  await field(page, "Timeout (seconds)").fill("30");
  await colleagueSets({ throughput: { "1m": 5, "1s": 0 }, requestTimeoutSeconds: 10 });
  await button(page, "Save policy").click();
  await textOf(dialog(page)).toMatch(/both changed: Timeout \(seconds\)\. .*Timeout 10 s/);
  expect(await api.policies()).toMatchObject([{ requestTimeoutSeconds: 10, throughput: { "1m": 5 } }]);
  await button(page, "Overwrite their change").click();
  await countOf(page.getByRole("dialog")).toBe(0);
  expect(await api.policies()).toMatchObject([
    { requestTimeoutSeconds: 30, throughput: { "1m": 9, "1s": 0 } },
  ]);
});

test("rates and delays with a fraction are shown as they will act", async ({ open }) => {
  const page = await open("/policies");
  await button(page, "Add policy").click();
  await field(page, "Tag").fill("emails");
  await button(page, "Add a window").click();
  await field(page, "Requests").fill("2.9");
  await field(page, "Exponential").check();
  await field(page, "Longest delay (seconds)").fill("-1");
  await field(page, "Fixed").check();
  await field(page, "First delay (seconds)").fill("0.6");
  await textOf(dialog(page)).toMatch(/Allows 2 per 1s.*Attempt 2 1 s .*rounded to whole seconds/);
  await button(page, "Save policy").click();
  await textOf(rows(page, "Tag policies")).toMatch(/2 per 1s .*Every 1 s/);
});

test("flow control is set in the form, and a held tag says why and can be released", async ({
  open,
  api,
  target,
}) => {
  const page = await open("/policies");
  await button(page, "Add policy").click();
  await field(page, "Tag").fill("crm");
  await field(page, "On a 429").selectOption("hold");
  await field(page, "Hold after failures in a row").fill("5");
  await field(page, "Probe every (seconds)").fill("30");
  await field(page, "Take turns by").fill("customer");
  await page.setViewportSize({ width: 1280, height: 500 });
  await field(page, "Tag").press("Enter");
  await textOf(page.getByRole("alert")).toMatch(/^Take turns by must be a pattern/);
  expect((await page.getByRole("alert").boundingBox())?.y).toBeLessThan(500);
  await field(page, "Take turns by").fill("customer:*");
  await button(page, "Save policy").click();
  await textOf(rows(page, "Tag policies")).toContain(
    "turns by customer:* · held on a 429 · held after 5 failures",
  );
  await button(page, "Edit crm").click();
  await field(page, "One at a time, in order").check();
  await button(page, "Save policy").click();
  await textOf(rows(page, "Tag policies")).toContain("one at a time, in order");
  expect(await api.policies()).toMatchObject([
    { on429: "hold", breakerFailures: 5, breakerProbeSeconds: 30, fairBy: "customer:*", ordered: true },
  ]);

  target.answers.set("/sync", { status: 429, headers: { "retry-after": "3600" } });
  const [id] = await api.schedule({ path: "/sync", tags: ["crm"] });
  await textOf(rows(page, "Tag policies")).toMatch(
    /Held by a 429.*Held from .* until .*one request tests the target/,
  );
  target.answers.clear();
  await button(rows(page, "Tag policies"), "Release crm").click();
  await button(dialog(page), "Release").click();
  await api.reach("completed", id);
});

test("searching for a tag finds the pattern that covers it", async ({ open, api }) => {
  for (const tag of ["customer:*", "emails"])
    await api.call("POST", "/tag-policies", { tag, maxConcurrent: 1 });
  const page = await open("/policies");
  await countOf(rows(page, "Tag policies")).toBe(2);
  await field(page, "Find a tag").fill("customer:42");
  await textOf(rows(page, "Tag policies").locator(".tag")).toBe("customer:*");
});

test("a policy past the list's first page is found by the start of its tag", async ({ open, api }) => {
  for (const tag of ["customer:7", "emails"])
    await api.call("POST", "/tag-policies", { tag, maxConcurrent: 1 });
  const page = await open("/pauses");
  // A real page ends only after 5,000.
  const tagPolicies = (await api.policies()).filter(({ tag }) => tag === "emails");
  await page.route("**/v1/tag-policies", (route) =>
    route.fulfill({ json: { tagPolicies, nextCursor: "more" } }),
  );
  await page.getByRole("link", { name: "Tag policies" }).click();
  await textOf(page.locator("main")).toContain("more policies than are listed");
  await field(page, "Find a tag").fill("custom");
  await textOf(rows(page, "Tag policies").locator(".tag")).toBe("customer:7");
});
