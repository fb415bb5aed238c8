/** The project keeps the policies of exact tags as items of their own, as one with very many does. Every check holds as ever. */
import { ensurePolicy } from "../../../shared/projects/own-policies.ts";
import { onWrites, rewriting } from "../planting.ts";
import type { Scenario } from "../scenario.ts";

const CHANGING = { tags: ["a"], actions: ["schedule", "bulk"], policyChanges: 6 };
const onItems = (change) => onWrites((record) => record.tag && record.changedAt, rewriting(change));

export const policyItems: Scenario = {
  name: "policyItems",
  chance: 0.12,
  prepare: ({ services, projectId }) => ensurePolicy(services, projectId, "first-item", () => ({})),
  begin: () => ({}),
  plantedFaults: [
    {
      fault: "a policy's item that is stored without its limits",
      plant: onItems(
        ({ policy }) => policy && Object.assign(policy, { throughput: null, maxConcurrent: null }),
      ),
      plan: CHANGING,
      caught: /^limit exceeded/,
    },
  ],
};
