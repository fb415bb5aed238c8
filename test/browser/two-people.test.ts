import type { Page } from "playwright-core";
import { expect } from "vitest";
import { button, countOf, dialog, field, rows, test, textOf } from "./fixtures.ts";
import { delayCall } from "./replies.ts";

const LATER = "now | add 1h";
const RETRIES = { retryStrategy: "fixed", retryInitialDelaySeconds: 5, retryMaxAttempts: 3 };

async function editing(open: (route: string) => Promise<Page>) {
  const pages = [await open("/policies"), await open("/policies")];
  for (const page of pages) await button(page, "Edit emails").click();
  return pages;
}

async function save(page: Page) {
  await button(page, "Save policy").click();
  await countOf(page.getByRole("dialog")).toBe(0);
}

test("of two saves of one policy at the same moment, neither is lost", async ({ open, api }) => {
  await api.call("POST", "/tag-policies", { tag: "emails", throughput: { "1m": 5 } });
  const [ann, bob] = await editing(open);
  await field(ann, "Requests").fill("9");
  await button(bob, "Add a window").click();
  await field(bob, "Requests").last().fill("1");
  const anns = await delayCall(ann, "PUT /tag-policies/.*");
  await button(ann, "Save policy").click();
  await anns.arrived;
  await save(bob);
  anns.release();
  await textOf(ann.locator(".toast")).toContain("Saved");
  expect((await api.policies())[0].throughput).toEqual({ "1m": 9, "1s": 1 });
});

test("related settings are not mixed: the second person sees the first one's, and chooses", async ({
  open,
  api,
}) => {
  await api.call("POST", "/tag-policies", { tag: "emails", throughput: { "1m": 5 }, ...RETRIES });
  const [ann, bob] = await editing(open);
  await field(ann, "None").check();
  await field(ann, "Unit").selectOption("hours");
  await save(ann);
  await field(bob, "Attempts in all").fill("8");
  await field(bob, "Unit").selectOption("seconds");
  await button(bob, "Save policy").click();
  await textOf(dialog(bob)).toMatch(
    /Throughput Theirs 5 per 1h Yours 5 per 1s.*Retry strategy Theirs none Yours fixed/,
  );
  expect(await api.policies()).toMatchObject([{ retryStrategy: "none", retryMaxAttempts: 3 }]);
  await button(bob, "Overwrite their change").click();
  await countOf(bob.getByRole("dialog")).toBe(0);
  const [policy] = await api.policies();
  expect([policy.throughput, policy.retryStrategy, policy.retryMaxAttempts]).toEqual([
    { "1s": 5 },
    "fixed",
    8,
  ]);
});

test("a policy that was renamed meanwhile is not deleted unasked", async ({ open, api }) => {
  const { tagPolicy } = await api.call("POST", "/tag-policies", { tag: "emails", maxConcurrent: 1 });
  const page = await open("/policies");
  await button(page, "Delete emails").click();
  await api.call("PUT", `/tag-policies/${tagPolicy.id}`, { tag: "billing" });
  await button(page, "Delete policy").click();
  await textOf(dialog(page)).toMatch(/It was not deleted.*Tag billing/);
  expect(await api.policies()).toHaveLength(1);
  await button(page, "Delete it anyway").click();
  await textOf(page.locator("main")).toContain("No policies yet");
});

test("a refused rename of a policy with a rate of 0 leaves no pause", async ({ open, api }) => {
  await api.call("POST", "/tag-policies", { tag: "emails", throughput: { "1s": 0 } });
  await api.call("POST", "/tag-policies", { tag: "taken", maxConcurrent: 1 });
  const page = await open("/policies");
  await button(page, "Edit emails").click();
  await field(page, "Tag").fill("taken");
  await button(page, "Save policy").click();
  await textOf(page.getByRole("alert")).toContain("already has a policy");
  expect(await api.pauses()).toEqual([]);
});

test("a pause replaces a colleague's only when asked, and Resume ends only the one that was shown", async ({
  open,
  api,
}) => {
  const [ann, bob] = [await open("/pauses"), await open("/pauses")];
  for (const page of [ann, bob]) await button(page, "Pause the whole project").click();
  await field(ann, "Note").fill("Until the data is repaired");
  await button(dialog(ann), "Pause").click();
  await button(ann, "Resume the whole project").click();
  await field(bob, "For").selectOption("Another length…");
  await field(bob, "Length").fill("10");
  await button(dialog(bob), "Pause").click();
  await textOf(dialog(bob)).toMatch(
    /paused already.*Until Someone resumes it Note Until the data.*restart by itself/,
  );
  expect(await api.pauses()).toMatchObject([{ until: null, note: "Until the data is repaired" }]);
  await button(bob, "Replace this pause").click();
  await textOf(rows(bob, "Pauses")).toMatch(/in (9|10) min/);

  await button(dialog(ann), "Resume").click();
  await textOf(dialog(ann)).toMatch(/Someone else has changed this pause.*Until in \d+ min/);
  expect(await api.pauses()).toHaveLength(1);
});

test("a cron's pause and a trigger's edit ask before they undo a colleague's", async ({ open, api }) => {
  const [id] = await api.schedule({ title: "Report", scheduledAt: "cron(0 0 1 1 *)" });
  const page = await open(`/triggers/${id}`);
  await button(page, "Pause").click();
  await api.call("POST", `/triggers/${id}/pause`);
  await field(page, "For").selectOption("1 hour");
  await button(page, "Pause cron").click();
  await textOf(dialog(page)).toContain("lasts until someone resumes it");
  for (const left of [1, 0]) {
    await button(dialog(page), "Go back").click();
    await countOf(page.getByRole("dialog")).toBe(left);
  }

  await button(page, "Edit").click();
  await api.call("PATCH", `/triggers/${id}`, { title: "Sales" });
  await field(page, "Title").fill("Costs");
  await button(page, "Save changes").click();
  await textOf(dialog(page)).toContain("Title Theirs Sales Yours Costs");
  expect(await api.trigger(id)).toMatchObject({ title: "Sales", pausedUntil: null });
});

test.for(["Cancel", "Erase"])(
  "%s leaves alone what was scheduled after its count",
  async (verb, { open, api }) => {
    const tagged = { tags: ["promo"], scheduledAt: LATER };
    await api.schedule(tagged);
    const page = await open("/triggers?tag=promo");
    await button(page, `${verb} matching…`).click();
    await countOf(button(page, `${verb} 1 trigger`)).toBe(1);
    await api.schedule(...Array(9).fill(tagged));
    await button(page, `${verb} 1 trigger`).click();
    await textOf(page.locator(".toast")).toMatch(/^1 trigger /);
    expect((await api.call("GET", "/triggers?status=registered")).triggers).toHaveLength(9);
  },
);

test("a replay leaves alone what failed after its count", async ({ open, api, target }) => {
  target.answers.set("/first", { status: 500 }).set("/second", { status: 500 });
  const [first, second] = await api.schedule({ path: "/first" }, { path: "/second", scheduledAt: LATER });
  await api.reach("completed", first);
  const page = await open("/executions");
  await button(page, "Replay dead letters…").click();
  await countOf(button(page, "Replay 1 trigger")).toBe(1);
  await api.call("POST", `/triggers/${second}/run`);
  await api.reach("completed", second);
  await button(page, "Replay 1 trigger").click();
  await textOf(page.locator(".toast")).toBe("1 trigger replayed.");
});
