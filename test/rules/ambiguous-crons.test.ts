import fc from "fast-check";
import { expect, it } from "vitest";
import { ambiguityOf, unambiguousCron } from "../../shared/rules/cron-ambiguity.ts";
import { previewRuns } from "../../shared/rules/preview.ts";
import { NOW, refusalOf, SEED, timingOf } from "./fixtures.ts";
import { nextRun } from "./next-run.ts";

it.each([
  ["0 30 17 ? * 2#3", "0 30 17 ? * TUE#3", "0 30 17 ? * MON#3"],
  ["0 0 9 ? * 2-6", "0 0 9 ? * TUE-SAT", "0 0 9 ? * MON-FRI"],
  ["0 0 9 ? * 6L,7", "0 0 9 ? * SATL,SUN", "0 0 9 ? * FRIL,SAT"],
  ["0 0 9 ? * 1/2", "0 0 9 ? * MON,WED,FRI,SUN", "0 0 9 ? * SUN,TUE,THU,SAT"],
  ["0 0 9 ? * 0", "0 0 9 ? * SUN"],
  ["0 0 */2 * 3", "0 0 1-31/2 * 3", "0 0 */2 * +3"],
  ["0 0 1-7 * */7", "0 0 1-7 * 0-7/7", "0 0 1-7 * +*/7"],
])("%s is refused with a way to write each meaning", (cron, ...ways) => {
  const message = refusalOf(() => timingOf(`cron(${cron})`));
  expect([...message.matchAll(/cron\((.*?)\)/g)].map(([, way]) => way)).toEqual(ways);
  for (const way of ways) expect(timingOf(`cron(${way})`).schedule).toBe(`cron(${way})`);
  expect(refusalOf(() => previewRuns({ scheduledAt: `cron(${cron})`, count: 1 }, NOW))).toContain(
    "ambiguous",
  );
});

it("a stored cron has the runs of its unambiguous spelling", () => {
  const weekday = fc.integer({ min: 0, max: 7 });
  const range = fc.tuple(weekday, weekday).map((ends) => ends.sort().join("-"));
  const step = fc.integer({ min: 1, max: 7 });
  const item = fc.oneof(
    range,
    fc.tuple(weekday, fc.constantFrom("", "L", "#2")).map((parts) => parts.join("")),
    fc.tuple(fc.oneof(weekday, range, fc.constant("*")), step).map((parts) => parts.join("/")),
  );
  const days = fc.constantFrom("?", "*/3", "15");
  const property = fc.property(
    days,
    fc.array(item, { minLength: 1, maxLength: 2 }),
    fc.nat(60),
    (day, items, skip) => {
      const cron = `0 0 9 ${day} * ${items}`;
      const after = NOW + skip * 86_400_000;
      expect(ambiguityOf(unambiguousCron(cron))).toBeUndefined();
      expect(nextRun(unambiguousCron(cron), undefined, after)).toBe(nextRun(cron, undefined, after));
    },
  );
  fc.assert(property, { seed: SEED, numRuns: 2000 });
});
