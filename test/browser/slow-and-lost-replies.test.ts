import { expect } from "vitest";
import { button, countOf, dialog, field, link, rows, test, textOf } from "./fixtures.ts";
import { delayCall, loseReply } from "./replies.ts";

test("Run now, asked for again after a lost reply, runs once, and a later one runs again", async ({
  open,
  api,
}) => {
  const [id] = await api.schedule({ scheduledAt: "cron(0 0 29 2 *)" });
  const page = await open(`/triggers/${id}`);
  async function run() {
    await button(page, "Run now").click();
    await button(dialog(page), "Run").click();
  }
  const instances = async () => (await api.call("GET", `/triggers?recurringId=${id}`)).triggers.length;
  await loseReply(page, "POST /triggers/.*/run");
  await run();
  await textOf(page.getByRole("alert")).toContain("did not answer");
  await button(page, "Go back").click();
  for (const pendingAndRun of [2, 3]) {
    await run();
    await countOf(page.getByRole("dialog")).toBe(0);
    expect(await instances()).toBe(pendingAndRun);
  }
});

test("a replay whose reply was lost is not made again", async ({ open, api, target }) => {
  const [id] = await api.schedule({});
  await api.reach("completed", id);
  const page = await open(`/triggers/${id}`);
  await loseReply(page, "POST /triggers/.*/replay");
  await button(page, "Replay now").click();
  await button(page, "Replay").click();
  await expect.poll(() => target.countAt("/ok")).toBe(2);
  await api.reach("completed", id);
  await button(page, "Replay").click();
  await textOf(page.getByRole("alert")).toContain("in the meantime");
  expect(target.countAt("/ok")).toBe(2);
});

test.for([
  { route: "/keys", label: "Name", text: "Job", press: "Create key", list: "keys", count: 2 },
  {
    route: "/signing-secrets",
    label: "URL prefix",
    text: "https://a.test",
    press: "Create secret",
    list: "signingSecrets",
    count: 1,
  },
])(
  "$press, pressed again after a lost reply, makes one",
  async ({ route, label, text, press, list, count }, { open, api }) => {
    const page = await open(route);
    await loseReply(page, `POST ${route}`);
    await field(page, label).fill(text);
    await button(page, press).click();
    await textOf(page.getByRole("alert")).toContain("did not answer");
    await button(page, press).click();
    await textOf(dialog(page).locator("pre")).toMatch(/^(ttr|whsec)_/);
    expect((await api.call("GET", route))[list]).toHaveLength(count);
  },
);

test("a policy's save and its deletion, repeated after lost replies, blame no colleague", async ({
  open,
  api,
}) => {
  const page = await open("/policies");
  async function pressTwice(name: string, call: string) {
    await loseReply(page, call);
    await button(page, name).click();
    await textOf(page.getByRole("alert")).toContain("did not answer");
    await button(page, name).click();
    await countOf(page.getByRole("dialog")).toBe(0);
  }
  await button(page, "Add policy").click();
  await field(page, "Tag").fill("emails");
  await field(page, "Timeout (seconds)").fill("30");
  await pressTwice("Save policy", "POST /tag-policies");
  await button(page, "Edit emails").click();
  await field(page, "Timeout (seconds)").fill("40");
  await pressTwice("Save policy", "PUT /tag-policies/.*");
  await textOf(rows(page, "Tag policies")).toContain("timeout 40 s");
  await button(page, "Delete emails").click();
  await pressTwice("Delete policy", "DELETE /tag-policies/.*");
  expect(await api.policies()).toEqual([]);
});

test.for([
  ["emails", /^$/],
  ["no spaces", /^“Save policy” failed\. Tag /],
] as const)(
  "a save of %j that ends after its dialog leaves the next one open, and tells of a failure",
  async ([tag, alert], { open }) => {
    const page = await open("/policies");
    const save = await delayCall(page, "POST /tag-policies");
    await button(page, "Add policy").click();
    await field(page, "Tag").fill(tag);
    await field(page, "Timeout (seconds)").fill("30");
    await button(page, "Save policy").click();
    await save.arrived;
    await page.keyboard.press("Escape");
    await button(page, "Add policy").click();
    await field(page, "Tag").fill("next");
    save.release();
    await textOf(page.locator("body")).toMatch(/Saved the policy|failed/);
    await textOf(dialog(page).getByRole("alert")).toMatch(alert);
    expect(await field(page, "Tag").inputValue()).toBe("next");
    await button(page, "Discard").click();
    await textOf(page.getByRole("alert")).toMatch(alert);
  },
);

test("a key that arrives after its page was left is still shown", async ({ open }) => {
  const page = await open("/keys");
  const create = await delayCall(page, "POST /keys");
  await field(page, "Name").fill("Job");
  await button(page, "Create key").click();
  await link(page, "Pauses").click();
  create.release();
  await textOf(dialog(page).locator("pre")).toMatch(/^ttr_/);
});

test("Back closes a dialog, and never widens what it acts on", async ({ open, api }) => {
  await api.schedule(
    ...["one", "two"].map((customKey) => ({ customKey, tags: ["a"], scheduledAt: "now | add 1h" })),
  );
  const page = await open("/triggers?tag=a");
  await field(page, "Custom key").fill("one");
  await button(page, "Erase matching…").click();
  await countOf(button(page, "Erase 1 trigger")).toBe(1);
  await page.goBack();
  await countOf(rows(page, "Triggers")).toBe(2);
  expect(await page.getByRole("dialog").count()).toBe(0);
});

test("stored values that come late fill in only what was not typed", async ({ open, api, target }) => {
  const [id] = await api.schedule({ path: "/old?token=hush", body: "stored", scheduledAt: "now | add 1h" });
  const page = await open(`/triggers/${id}`);
  const reveal = await delayCall(page, "GET /triggers/.*/request");
  await button(page, "Edit").click();
  await button(page, "Fill in stored values").click();
  await field(page, "URL").fill(`${target.url}/new`);
  await field(page, "Replace the body").check();
  reveal.release();
  await expect.poll(() => field(page, "Body").inputValue()).toBe("stored");
  await button(page, "Save changes").click();
  await textOf(page.locator(".toast")).toBe("Saved.");
  expect((await api.trigger(id)).url).toBe(`${target.url}/new`);
});

test("under a new tag, the overview shows none of the old numbers", async ({ open, api }) => {
  await api.call("POST", "/tag-policies", { tag: "quiet", maxConcurrent: 1 });
  await api.reach("completed", ...(await api.schedule({})));
  const page = await open("/");
  await textOf(page.locator(".tiles")).toContain("Succeeded 1 ");
  await field(page, "Paused").check();
  const overview = await delayCall(page, "GET /overview");
  await field(page, "Tag").selectOption("quiet");
  await overview.arrived;
  expect(await page.locator(".tiles").count()).toBe(0);
  overview.release();
  await textOf(page.locator(".tiles")).toContain("Succeeded 0 ");
});
