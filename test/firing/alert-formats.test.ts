import { expect, test } from "vitest";
import { expectRefusal, times } from "../api/checks.ts";
import { createWorld, HOUR, MINUTE, ok, SECOND, type World } from "../support/world.ts";

const TITLE = "@everyone <users/all> [a](https://b.example) `c`";
const putAlerts = async (world: World, json: object) =>
  (await ok(world.api("PUT", "/alerts", { json }))).alerts;
const lastDelivery = async (world: World) => (await ok(world.api("GET", "/alerts"))).alerts.lastDelivery;
const sendTest = (world: World) => ok(world.api("POST", "/alerts/test"));

async function alertIn(format: string, items: object[] = [{ title: TITLE }]) {
  const world = await createWorld();
  world.target.on("/fails", { status: 500 });
  await putAlerts(world, { url: world.target.url("/alerts"), format });
  await world.bulk(items.map((item) => ({ url: "/fails", ...item })));
  await world.advance(2 * MINUTE);
  return JSON.parse(world.target.arrivalsAt("/alerts")[0].text);
}

test.each([
  ["https://hooks.slack.com/services/T/B/x", "slack"],
  ["https://Discord.com/api/webhooks/1/x", "discord"],
  ["https://canary.discordapp.com/api/webhooks/1/x", "discord"],
  ["https://discord.com/api/webhooks/1/x/slack", "json"],
  ["https://shop.webhook.office.com/webhookb2/x", "teams"],
  ["https://prod-1.westus.logic.azure.com:443/workflows/x", "teams"],
  ["https://a.b.environment.api.powerplatform.com:443/powerautomate/x", "teams"],
  ["https://chat.googleapis.com/v1/spaces/x/messages?key=k", "google-chat"],
  ["https://notdiscord.com/hooks.slack.com", "json"],
])("alerts to %s are in the format %s, unless another is named", async (url, format) => {
  const world = await createWorld();
  expect((await putAlerts(world, { url })).format).toBe(format);
  expect((await putAlerts(world, { url, format: "slack" })).format).toBe("slack");
  await expectRefusal(world.api("PUT", "/alerts", { json: { url, format: "irc" } }), 400, "google-chat");
});

test("Slack gets text that it won't unfurl", async () => {
  expect(await alertIn("slack")).toEqual({
    text: expect.stringContaining(
      "`@everyone &lt;users/all&gt; [a](https://b.example) 'c'` failed with `HTTP 500`",
    ),
    unfurl_links: false,
    unfurl_media: false,
  });
});

test("Discord gets content that mentions nobody and embeds nothing, in at most 2,000 characters", async () => {
  expect(await alertIn("discord")).toEqual({
    content: expect.stringContaining("`@everyone <users/all> [a](https://b.example) 'c'`"),
    flags: 4,
    allowed_mentions: { parse: [] },
  });
  const world = await createWorld();
  world.target.on("/fails", { status: 302, headers: { location: `/${"a/".repeat(100)}` } });
  await putAlerts(world, { url: world.target.url("/alerts"), format: "discord" });
  await world.bulk(times(5, () => ({ url: "/fails", title: "😀".repeat(120) })));
  await world.advance(2 * MINUTE);
  const { content } = JSON.parse(world.target.arrivalsAt("/alerts")[0].text);
  expect(content).toContain("5 dead letters");
  expect(content.length).toBeLessThanOrEqual(2000);
});

test("Teams gets an Adaptive Card whose text is not Markdown", async () => {
  const { type, attachments } = await alertIn("teams");
  expect([type, attachments]).toMatchObject([
    "message",
    [{ contentType: "application/vnd.microsoft.card.adaptive", content: { type: "AdaptiveCard" } }],
  ]);
  const { body } = attachments[0].content;
  expect(body.map((block) => block.type)).toEqual(["RichTextBlock", "RichTextBlock"]);
  expect(body[1].inlines).toContainEqual({ type: "TextRun", text: TITLE, fontType: "Monospace" });
});

test("Google Chat gets nothing but text, with no mention or link in it", async () => {
  const { text, ...others } = await alertIn("google-chat");
  expect(others).toEqual({});
  expect(text).toContain("1 dead letter");
  expect(text).not.toMatch(/<users|https:\/\//);
});

test("a test tells the answer, is sent once, and is the last delivery to that URL", async () => {
  const world = await createWorld();
  await expectRefusal(world.api("POST", "/alerts/test"), 404, "no alerts");
  world.target.on("/alerts", { status: 400 }, { fail: "connect" }, { hang: true }, { status: 204 });
  expect((await putAlerts(world, { url: world.target.url("/alerts") })).lastDelivery).toBeNull();
  expect(await sendTest(world)).toEqual({ responseStatus: 400, errorMessage: null });
  expect(await sendTest(world)).toEqual({
    responseStatus: null,
    errorMessage: expect.stringContaining("refused"),
  });
  expect(await sendTest(world)).toEqual({ responseStatus: null, errorMessage: "No answer within 20s" });
  expect(await sendTest(world)).toEqual({ responseStatus: 204, errorMessage: null });
  await world.advance(HOUR);

  const { arrivals } = world.target;
  expect(arrivals).toHaveLength(3);
  expect(JSON.parse(arrivals[0].text)).toMatchObject({
    text: expect.stringContaining("test"),
    deadLetters: 0,
  });
  const at = new Date(arrivals[2].at).toISOString();
  expect(await lastDelivery(world)).toEqual({ at, responseStatus: 204, errorMessage: null });
  expect((await putAlerts(world, { url: world.target.url("/other") })).lastDelivery).toBeNull();
});

test("a refused alert shows as the last delivery, until its retry is taken", async () => {
  const world = await createWorld();
  world.target.respond({ status: 400 });
  await putAlerts(world, { url: world.target.url("/alerts") });
  await world.schedule();
  await world.advance(MINUTE);
  expect(await lastDelivery(world)).toMatchObject({ responseStatus: 400 });
  world.target.respond({});
  await world.advance(2 * MINUTE);
  expect(await lastDelivery(world)).toMatchObject({ responseStatus: 200 });
});

test("triggers that are skipped for a past time are told, unless their call asked for that", async () => {
  const world = await createWorld();
  await putAlerts(world, { url: world.target.url("/alerts") });
  const at = world.start - HOUR;
  await world.schedule({ at, title: "Too late" });
  await world.schedule({ at, runMissed: false });
  await world.bulk([{ at }, { at, runMissed: false }, { at, runMissed: true }]);
  const later = await world.bulk(times(2, () => ({ at: "now | add 1h" })));
  const scheduledAt = new Date(at).toISOString();
  for (const [n, runMissed] of [undefined, false].entries())
    await ok(world.api("PATCH", `/triggers/${later[n].triggerId}`, { json: { scheduledAt, runMissed } }));
  await world.advance(2 * MINUTE + SECOND);
  const alerts = world.target.arrivalsAt("/alerts").map(({ text }) => JSON.parse(text));
  expect(alerts).toMatchObject([{ skipped: 3, missedRuns: 0 }]);
  expect(alerts[0].text).toMatch(/3 skipped triggers.*`Too late` was skipped: its time had passed/s);
});
