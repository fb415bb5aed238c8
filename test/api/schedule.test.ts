import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { UNSET_SETTINGS } from "../support/setting-examples.ts";
import { createWorld, HOUR, ok, SECOND, type World } from "../support/world.ts";
import { asUtf8Bytes, expectNothingStored, iso, LATER, MIB, times, UNKNOWN_ID } from "./checks.ts";

let world: World;

describe("an accepted call", () => {
  beforeEach(async () => {
    world = await createWorld();
  });

  test("replies with the trigger's id and second, and the trigger shows what was sent", async () => {
    await world.advance(750);
    const reply = await world.schedule({
      at: LATER,
      url: "/reminders",
      body: "héllo",
      tags: " b, a ,,b",
      title: "Reminder",
      customKey: "reminder-1",
      expiresAt: "now | add 1h",
      headers: { "Content-Type": "text/plain" },
    });
    const scheduledAt = iso(world.start + HOUR);
    expect(reply).toEqual({
      triggerId: expect.any(String),
      scheduledAt,
      operation: "schedule",
      status: "registered",
      monthQuotaRemaining: null,
    });
    expect(await world.trigger(reply.triggerId)).toEqual({
      ...UNSET_SETTINGS,
      id: reply.triggerId,
      kind: "one-shot",
      status: "registered",
      outcome: null,
      scheduledAt,
      nextAttemptAt: scheduledAt,
      expiresAt: iso(world.start + 2 * HOUR),
      attempts: 0,
      blockedBy: null,
      blockedReason: null,
      callerTraceId: null,
      weights: {},
      lastError: null,
      callback: null,
      progress: null,
      method: "POST",
      url: world.target.url("/reminders"),
      headerNames: ["content-type"],
      bodySize: 6,
      tags: ["b", "a"],
      customKey: "reminder-1",
      title: "Reminder",
      schedule: null,
      cron: null,
      remainingRuns: null,
      cronExpiresAt: null,
      dismissedAt: null,
      timezone: null,
      recurringId: null,
      overlap: null,
      pausedUntil: null,
      missedRuns: null,
      createdAt: iso(world.start + 750),
      updatedAt: iso(world.start + 750),
    });
  });

  test.each([
    ["GET", ""],
    ["HEAD", ""],
    ["OPTIONS", ""],
    ["POST", "body"],
    ["PUT", "body"],
    ["PATCH", "body"],
    ["DELETE", "body"],
  ])("%s is sent as it came, with the body %j", async (method, text) => {
    await world.schedule({ method, body: "body", url: "/a/../%7e?q=a%2Fb+c" });
    await world.advance(SECOND);
    expect(world.target.arrivals).toMatchObject([{ method, text, path: "/a/../%7e?q=a%2Fb+c" }]);
  });

  test("1 MiB of any bytes arrives exactly", async () => {
    const body = Buffer.from(times(MIB, (index) => (index * index + (index >> 9)) % 256));
    await world.schedule({ body });
    await world.advance(5 * SECOND);
    expect(world.target.arrivals.map((arrival) => arrival.body.equals(body))).toEqual([true]);
  });

  test.each([
    [undefined, "skipped", 0],
    ["False", "skipped", 0],
    [" TRUE", "registered", 1],
  ])("a past time with ttr-run-missed %j is %s", async (runMissed, status, sent) => {
    expect(await world.schedule({ at: "2020-01-01", runMissed })).toMatchObject({ status });
    await world.advance(SECOND);
    expect(world.target.arrivals).toHaveLength(sent);
  });

  test("a time without an offset is read in ttr-timezone", async () => {
    const reply = await world.schedule({ at: "2030-01-01 09:00", timezone: "Asia/Tokyo" });
    expect(reply.scheduledAt).toBe("2030-01-01T00:00:00.000Z");
  });

  test("header names may have any case, and tags may come on several lines", async () => {
    const headers = [
      ["TTR-URL", world.target.url()],
      ["Ttr-Scheduled-At", LATER],
      ["ttr-tags", "a"],
      ["ttr-tags", "b"],
      ["ttr-title", ""],
    ];
    const { triggerId } = await ok(world.api("POST", "/schedule", { headers }));
    expect(await world.trigger(triggerId)).toMatchObject({ tags: ["a", "b"], title: null });
  });

  test.each([
    ["voilà", ["voilà", asUtf8Bytes("voilà"), "UTF-8''voil%C3%A0", "utf-8''voil%c3%a0"]],
    ["請求 🧾", [asUtf8Bytes("請求 🧾"), "請求 🧾", `UTF-8''${encodeURIComponent("請求 🧾")}`]],
    ["100%25", ["100%25", "UTF-8''100%2525"]],
  ])("the key and title %s mean the same in every encoding", async (text, spellings) => {
    const [{ triggerId }] = await world.bulk([{ at: LATER, customKey: text, title: text }]);
    for (const spelling of spellings) {
      const reply = await world.schedule({ at: LATER, customKey: spelling, title: spelling });
      expect(reply).toMatchObject({ triggerId, operation: "reschedule" });
      expect(await world.trigger(triggerId)).toMatchObject({ customKey: text, title: text });
    }
    expect((await world.cancel({ customKey: spellings[0] })).status).toBe(204);
  });

  test("everything may be at its limit at once", async () => {
    const longest = asUtf8Bytes("🧾".repeat(256));
    const url = world.target.url("/").padEnd(4096, "u");
    const { triggerId } = await world.schedule({
      at: "now | add 10 years",
      url,
      callbackUrl: url,
      customKey: longest,
      title: longest,
      idempotencyKey: longest,
      tags: times(10, (index) => `${index}`.repeat(64)),
      headers: { h: "é".repeat(16 * 1024 - 1) },
      body: Buffer.alloc(MIB, "b"),
    });
    expect(await world.trigger(triggerId)).toMatchObject({ url, customKey: "🧾".repeat(256), bodySize: MIB });
  });
});

describe("a refused call names its header and stores nothing", () => {
  beforeAll(async () => {
    world = await createWorld({ quota: 10 });
  });

  test.each([
    ["ttr-url", undefined],
    ["ttr-url", ""],
    ["ttr-url", "example.com/hook"],
    ["ttr-url", "ftp://example.com"],
    ["ttr-url", "http://10.0.0.1/"],
    ["ttr-url", "https://example.com/".padEnd(4097, "u")],
    ["ttr-scheduled-at", undefined],
    ["ttr-scheduled-at", "03/04/2030"],
    ["ttr-scheduled-at", "2030-02-30"],
    ["ttr-scheduled-at", "1893456000"],
    ["ttr-scheduled-at", "now | add 11 years"],
    ["ttr-scheduled-at", "cron(0 9 * * ? *)"],
    ["ttr-timezone", "Mars/Olympus"],
    ["ttr-expires-at", "soon"],
    ["ttr-expires-at", "now | add -1s"],
    ["ttr-run-missed", "yes"],
    ["ttr-tags", "two words"],
    ["ttr-tags", "t".repeat(65)],
    ["ttr-tags", times(11, String).join()],
    ["ttr-custom-key", ""],
    ["ttr-custom-key", "k".repeat(257)],
    ["ttr-custom-key", "UTF-8''%E9"],
    ["ttr-custom-key", "caf\ufffd"],
    ["ttr-title", "t".repeat(257)],
    ["ttr-trigger-id", ""],
    ["ttr-idempotency-key", "k".repeat(257)],
    ["ttr-callback-url", "http://192.168.0.1/"],
    ["ttr-schedule-at", "now"],
    ["ttr-forward-", "x"],
    ["ttr-forward-host", "example.com"],
    ["ttr-forward-content-length", "1"],
    ["ttr-forward-ttr-url", "x"],
    ["x-large", "h".repeat(16 * 1024)],
  ])("%s, case %#", (name, value) =>
    expectNothingStored(world, () => world.trySchedule({ headers: { [name]: value } }), 400, name),
  );

  test("both an id and a key", () =>
    expectNothingStored(
      world,
      () => world.trySchedule({ triggerId: UNKNOWN_ID, customKey: "a" }),
      400,
      "ttr-trigger-id",
      "ttr-custom-key",
    ));

  test("a header sent twice", () => {
    const headers = { "TTR-URL": world.target.url("/other") };
    return expectNothingStored(world, () => world.trySchedule({ headers }), 400, "ttr-url", "more than once");
  });

  test("a query, which belongs in ttr-url", () => {
    const headers = { "ttr-url": world.target.url(), "ttr-scheduled-at": "now" };
    return expectNothingStored(world, () => world.api("GET", "/schedule?id=1", { headers }), 400, '"id"');
  });

  test("a body over 1 MiB", () =>
    expectNothingStored(world, () => world.trySchedule({ body: Buffer.alloc(MIB + 1) }), 413, "body"));
});
