import { expect, test } from "vitest";
import { costsWith } from "./costs.ts";

test.each([0, 10])(
  "with %i keys, a message takes at most a quarter more calls and units than a trigger",
  async (keys) => {
    const { trigger, message } = await costsWith(keys);
    expect(message.calls).toBeLessThanOrEqual(1.25 * trigger.calls);
    expect(message.writeUnits).toBeLessThanOrEqual(1.25 * trigger.writeUnits);
  },
);

test("it costs the same among many keys as among ten", async () => {
  expect((await costsWith(2000)).message).toEqual((await costsWith(10)).message);
});
