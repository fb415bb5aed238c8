import { readConfig } from "../projects/config.ts";
import type { TriggerInput } from "../rules/trigger-input.ts";
import { refuseTooHeavy } from "../rules/weights.ts";
import type { Services } from "../runtime/services.ts";

/** Refuses a weight that a window could never hold. Reads the policies only if there are weights. */
export async function checkWeightsFit(
  services: Services,
  projectId: string,
  inputs: Pick<TriggerInput, "weights" | "nameOf">[],
): Promise<void> {
  const tags = inputs.flatMap(({ weights = [] }) => weights.map(([tag]) => tag));
  if (tags.length === 0) return;
  const { index } = await readConfig(services, projectId, tags);
  for (const { weights = [], nameOf } of inputs) refuseTooHeavy(index, weights, nameOf("weights"));
}
