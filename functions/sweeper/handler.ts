import type { Context } from "aws-lambda";
import type { Services } from "../../shared/runtime/services.ts";
import { sweep } from "../../shared/sweeping/sweep.ts";

/** `{"rearm": true}` also sends a wake-up for everything still ahead: after a restore, or a local restart. */
export function createHandler(
  services: Services,
): (
  event: { rearm?: unknown } | null,
  context: Pick<Context, "getRemainingTimeInMillis">,
) => Promise<{ rearming: boolean }> {
  return (event, context) => sweep(services, event?.rearm === true, () => context.getRemainingTimeInMillis());
}
