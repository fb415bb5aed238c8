import fc from "fast-check";
import { expect, test } from "vitest";
import { accountInFlight, emptyGate } from "../../shared/model/gate.ts";
import { fromStoredGate, toStoredGate } from "../../shared/store/gate-items.ts";
import { MINUTE, mostInFlight, SECOND } from "../support/world.ts";
import { competingWorld, scheduleEach } from "./competing.ts";
import { steadySingles } from "./counting.ts";

const TO_A_SLOW_TARGET = { seconds: 30, perSecond: 10 };
const AMPLE_RATE = { throughput: { "1s": 1000 } };

test("under a rate, 300 requests in flight leave the gate within a write unit, and still show", async () => {
  const { world, writeUnits, countsUnits, gateBytes } = await steadySingles(AMPLE_RATE, TO_A_SLOW_TARGET);
  expect(gateBytes).toBeLessThanOrEqual(1024);
  // Each of these executors also writes the overview's counts, for its one request.
  expect(countsUnits).toBeLessThanOrEqual(2.1);
  expect(writeUnits - countsUnits).toBeLessThanOrEqual(16);

  await world.advance(10_050);
  expect((await world.tag("t")).inFlight).toBe(world.target.inFlight);
  await world.advance(25 * SECOND);
  expect((await world.tag("t")).inFlight).toBe(0);
});

test("under a cap of 500, a trigger takes at most 40 write units, within a partition's limit", async () => {
  const { writeUnits, gateUnitsPerSecond } = await steadySingles({ maxConcurrent: 500 }, TO_A_SLOW_TARGET);
  expect(writeUnits).toBeLessThanOrEqual(40);
  expect(gateUnitsPerSecond).toBeLessThan(1000);
});

test.each([undefined, "fail-after", "fail-late", "deny-after"])(
  "requests that began under a rate count against a later cap, with gate writes that meet %s",
  async (fault) => {
    const world = await competingWorld();
    await world.putPolicy({ tag: "t", ...AMPLE_RATE, requestTimeoutSeconds: 60 });
    world.target.respond(({ url }) => ({ latencyMs: url.endsWith("/short") ? 10 * SECOND : 40 * SECOND }));
    for (let n = 0; n < 40; n++) {
      await world.schedule({ tags: "t", url: n % 2 ? "/short" : "/long" });
      await world.advance(100);
    }
    let writes = 0;
    const isGateWrite = ({ input }) => input.Item?.pk.S.startsWith("G#");
    world.onCall(isGateWrite, () => (writes++ % 2 ? undefined : fault), { times: 40 });
    await world.advance(15 * SECOND);

    await world.putPolicy({ tag: "t", maxConcurrent: 21, requestTimeoutSeconds: 60 });
    await scheduleEach(world, 10, () => ({ tags: "t", url: "/late" }));
    await world.advance(3 * MINUTE);
    expect(world.target.arrivals).toHaveLength(50);
    expect(mostInFlight(world.target.arrivals.filter(({ path }) => path !== "/short"))).toBeLessThanOrEqual(
      21,
    );
  },
);

test("accounts come back from the store as they went in", () => {
  const account = fc
    .tuple(fc.stringMatching(/^[\w-]{8}$/), fc.integer({ min: 1, max: 200 }), fc.nat(4_000_000))
    .map(([id, slots, ms]) => accountInFlight(id, slots, 1_900_000_000_000 + ms));
  const holds = (accounts) => {
    const stored = toStoredGate({ ...emptyGate("p", "t"), accounts });
    expect(stored.leases).toHaveLength(1);
    expect(fromStoredGate(JSON.parse(JSON.stringify(stored))).accounts).toEqual(accounts);
  };
  fc.assert(fc.property(fc.array(account, { minLength: 1 }), holds), { seed: 20_290_601 });
});
