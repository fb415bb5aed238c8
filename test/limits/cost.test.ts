import { expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../support/world.ts";
import { scheduleEach, scheduleInBulk, untilArrived } from "./competing.ts";
import {
  byExecutors,
  callsPerTrigger,
  countingWorld,
  GLOBAL,
  PER_CUSTOMER,
  underGlobal,
} from "./counting.ts";

test("a backlog of 5,000 costs no more calls per trigger than one of 500", async () => {
  const small = await callsPerTrigger(500, [GLOBAL], () => ["global"]);
  const large = await callsPerTrigger(5000, [GLOBAL], () => ["global"]);
  expect(small).toBeLessThan(4);
  expect(large).toBeLessThan(small * 1.1);
});

test("1,000 customer tags under one global limit cost about as many calls as 10", async () => {
  const few = await callsPerTrigger(1000, [GLOBAL], underGlobal(10));
  const many = await callsPerTrigger(1000, [GLOBAL], underGlobal(1000));
  expect(many).toBeLessThan(few * 1.1);
});

test("so they do with a limit on each customer too, in whichever order they come", async () => {
  const policies = [GLOBAL, PER_CUSTOMER];
  const few = await callsPerTrigger(1000, policies, underGlobal(10));
  const many = await callsPerTrigger(1000, policies, underGlobal(1000));
  const grouped = await callsPerTrigger(1000, policies, (n) => ["global", `customer:${Math.floor(n / 10)}`]);
  expect(Math.max(many, grouped)).toBeLessThan(few * 1.25);
  expect(few).toBeLessThan(4);
  expect(many).toBeLessThan((await callsPerTrigger(1000, policies, underGlobal(100))) * 1.2);
});

test("100,000 per 30 days costs no more per send than 5 per second", async () => {
  const usageUnder = async (throughput: object) => {
    const world = await countingWorld({ sweeper: "off" });
    await world.putPolicy({ tag: "t", throughput });
    await scheduleEach(world, 200, (n) => ({ at: world.start + (10 + n) * SECOND, tags: "t" }));
    await untilArrived(world, 200);
    await world.advance(SECOND);
    return world.usage(byExecutors);
  };
  const [monthly, perSecond] = [await usageUnder({ "30d": 100_000 }), await usageUnder({ "1s": 5 })];
  expect(monthly.calls).toBeLessThanOrEqual(perSecond.calls);
  expect(monthly.readUnits).toBeLessThanOrEqual(perSecond.readUnits);
  expect(monthly.writeUnits).toBeLessThanOrEqual(perSecond.writeUnits * 1.01);
});

test("10,000 triggers on a paused tag cost no calls, and delay nothing that shares their other tag", async () => {
  const callsInTenMinutes = async (world) => {
    const before = world.calls.length;
    for (let minute = 0; minute < 10; minute++) {
      await world.advance(MINUTE);
      await world.sweep();
    }
    return world.calls.length - before;
  };
  const world = await countingWorld({ sweeper: "off" });
  await world.putPolicy({ tag: "paused", throughput: { "1s": 0 } });
  await world.putPolicy({ tag: "shared", maxConcurrent: 1 });
  await world.advance(MINUTE);
  const whenEmpty = await callsInTenMinutes(world);
  await scheduleInBulk(world, 10_000, () => ({ tags: ["paused", "shared"] }));
  await world.advance(MINUTE);
  expect((await world.tag("paused")).waiting).toBe(10_000);
  expect(await callsInTenMinutes(world)).toBe(whenEmpty);

  const at = world.start + 3 * HOUR;
  await world.schedule({ at, tags: "shared" });
  await world.advanceTo(at + SECOND);
  expect(world.target.arrivals.map((arrival) => arrival.at)).toEqual([at]);
});
