import { expect, test } from "vitest";
import { createWorld, ok, SECOND } from "../support/world.ts";

test.each(["now | add 1h", "cron(0 * * * *)"])(
  "a cancel of %s whose write landed unnoticed succeeds, though the trigger has been written since",
  async (at) => {
    const world = await createWorld();
    await world.putPolicy({ tag: "events", ordered: true });
    const { triggerId } = await world.schedule({ at, tags: "events" });
    await world.advance(SECOND);
    const isCancel = (call) => call.function === "schedule" && call.input.Item?.pk.S.endsWith(triggerId);
    world.onCall(isCancel, "fail-after");
    // The SDK's repeat comes after an executor has done the cancel's follow-ups.
    const repeat = world.onCall(isCancel, async () => {
      await world.clock.sleep(20 * SECOND);
      await world.sweep();
      await world.clock.sleep(3 * SECOND);
    });
    await ok(world.cancel(triggerId));
    expect(repeat.hits).toBe(1);
    expect((await world.cancel(triggerId)).status).toBe(410);
  },
);
