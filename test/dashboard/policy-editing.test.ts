import fc from "fast-check";
import { expect, test } from "vitest";
import { changesBetween, mergeEdits } from "../../functions/dashboard/pages/policies/policy-changes.ts";
import { draftOf, settingsOf } from "../../functions/dashboard/pages/policies/policy-draft.ts";
import { ON_429, POLICY_DEFAULTS, RETRY_ON } from "../../shared/rules/policy-fields.ts";
import { applyPolicyChange, validateNewPolicy } from "../../shared/rules/policy-validation.ts";

const orNull = <T>(value: fc.Arbitrary<T>) => fc.option(value, { freq: 3 });
const policies = fc
  .record({
    tag: fc.constantFrom("emails", "customer:*"),
    throughput: fc.dictionary(
      fc.constantFrom("1s", "2s", "3s", "4s", "10s", "1m", "12h", "7d"),
      fc.constantFrom(0.5, 1, 2.5, 100_000),
      { maxKeys: 7 },
    ),
    maxConcurrent: orNull(fc.integer({ min: 1, max: 100 })),
    requestTimeoutSeconds: fc.integer({ min: 1, max: 3600 }),
    retryStrategy: fc.constantFrom("none", "fixed", "exponential"),
    retryInitialDelaySeconds: fc.constantFrom(0, 0.5, 30),
    retryMaxDelaySeconds: orNull(fc.constantFrom(0, 3600)),
    retryMaxAttempts: orNull(fc.integer({ min: 1, max: 20 })),
    retryJitter: fc.boolean(),
    retryOn: fc.constantFrom(...RETRY_ON),
    on429: fc.constantFrom(...ON_429),
    breakerFailures: orNull(fc.integer({ min: 1, max: 20 })),
    fairBy: orNull(fc.constant("customer:*")),
    ordered: fc.boolean(),
  })
  .map((body) => validateNewPolicy(body as never));

test("a merge with no conflict makes both edits, and mixes no related settings", () => {
  const flat = ({ throughput, ...settings }) => ({ ...settings, ...throughput });
  const retriesOf = (policy) => Object.entries(policy).filter(([name]) => name.startsWith("retry"));
  const edits = fc.record({
    from: policies,
    names: fc.subarray(["tag", ...Object.keys(POLICY_DEFAULTS)], { maxLength: 3 }),
  });
  const seen = new Set<boolean>();
  fc.assert(
    fc.property(policies, edits, edits, (base, ...both) => {
      const [mine, theirs] = both.map(({ from, names }) => ({
        ...base,
        ...Object.fromEntries(names.map((name) => [name, from[name]])),
      }));
      const { change, conflicts } = mergeEdits(base, mine, theirs);
      const [was, my, their, merged] = [base, mine, theirs, { ...theirs, ...change }].map(flat);
      seen.add(conflicts.length > 0);
      for (const name of Object.keys({ ...was, ...my, ...their })) {
        if (my[name] !== was[name]) expect(merged[name]).toBe(my[name]);
        if (their[name] !== was[name] && merged[name] !== their[name])
          expect(conflicts).toContain(name in base ? name : "throughput");
        if (my[name] === was[name] && their[name] === was[name]) expect(merged[name]).toBe(was[name]);
      }
      expect([retriesOf(my), retriesOf(their)]).toContainEqual(retriesOf(merged));
    }),
    { seed: 1, numRuns: 1000 },
  );
  expect(seen.size).toBe(2);
});

test("an edit of a policy that was renamed meanwhile is a conflict", () => {
  const base = validateNewPolicy({ tag: "emails", maxConcurrent: 1 });
  expect(mergeEdits(base, { ...base, maxConcurrent: 2 }, { ...base, tag: "billing" }).conflicts).toEqual([
    "tag",
  ]);
});

test("what was typed in a field that is now hidden is not sent", () => {
  const draft = { ...draftOf({}), retryInitialDelaySeconds: "5", retryMaxDelaySeconds: "-1" };
  expect(settingsOf({ ...draft, retryStrategy: "fixed" })).toMatchObject({
    retryInitialDelaySeconds: 5,
    retryMaxDelaySeconds: null,
  });
  expect(settingsOf(draft)).toMatchObject({ retryInitialDelaySeconds: null });
});

test("saving a form that was not touched changes nothing", () => {
  fc.assert(
    fc.property(policies, (policy) => {
      expect(changesBetween(policy, settingsOf(draftOf(policy), policy))).toEqual({});
    }),
    { seed: 1 },
  );
});

test("the changes that a form sends turn the old policy into what the form shows", () => {
  fc.assert(
    fc.property(policies, policies, (before, after) => {
      expect(applyPolicyChange(before, changesBetween(before, settingsOf(draftOf(after), after)))).toEqual(
        after,
      );
    }),
    { seed: 1 },
  );
});

test("a window listed twice is refused rather than one rate being dropped", () => {
  const windows = [
    { id: 0, rate: "5", length: "1", unit: "s" },
    { id: 1, rate: "9", length: "01", unit: "s" },
  ];
  expect(() => settingsOf({ ...draftOf({}), windows })).toThrow("1s is listed twice");
});
