import type { KeptResponse } from "../contract/replies.ts";
import { ApiError } from "../runtime/errors.ts";
import { isId } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { findTriggerOfExecution, readExecutionsOf } from "../store/executions.ts";
import { keptResponseView } from "../triggers/kept-responses.ts";

/** The index lags, so an execution that has just begun or moved may be missing from it for a moment. */
const WAITS_FOR_INDEX_MS = [0, 200, 400];

/** A stale entry can still lead to a trigger that has made a few more attempts. */
const RECENT_ATTEMPTS = 10;

export async function getResponse(services: Services, projectId: string, id: string): Promise<KeptResponse> {
  for (const waitMs of isId(id) ? WAITS_FOR_INDEX_MS : []) {
    if (waitMs > 0) await services.clock.sleep(waitMs);
    const found = await findTriggerOfExecution(services, projectId, id);
    if (!found) continue;
    const { trigger, attemptNumber } = found;
    const range = {
      beforeAttempt: (attemptNumber ?? Infinity) + 1,
      limit: attemptNumber ? 1 : RECENT_ATTEMPTS,
    };
    const { execution } =
      (await readExecutionsOf(services, trigger, range)).find((one) => one.execution.id === id) ?? {};
    if (!execution) break;
    const { response } = execution;
    if (!response) throw new ApiError("NotFound", "The execution has no response");
    if (!response.whole && !trigger.definition.keepResponse)
      throw new ApiError("NotFound", "The response was not kept. Schedule with ttr-keep-response: true");
    return keptResponseView(services, response);
  }
  throw new ApiError("NotFound", "Execution not found");
}
