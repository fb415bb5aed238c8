import type { KeptResponse } from "../contract/replies.ts";
import { ApiError } from "../runtime/errors.ts";
import { isId } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { findTriggerOfExecution, readExecutionsOf } from "../store/executions.ts";
import { readTrigger } from "../store/triggers.ts";
import { readExecutionAddress } from "../store/whole-bodies.ts";
import { keptResponseView } from "../triggers/kept-responses.ts";

/** A stale entry of the index can still lead to a trigger that has made a few more attempts. */
const RECENT_ATTEMPTS = 10;

async function findTrigger(
  services: Services,
  projectId: string,
  executionId: string,
): ReturnType<typeof findTriggerOfExecution> {
  const address = await readExecutionAddress(services, projectId, executionId);
  if (!address) return findTriggerOfExecution(services, projectId, executionId);
  const trigger = await readTrigger(services, { projectId, id: address.triggerId });
  return trigger && { trigger, attemptNumber: address.attemptNumber };
}

export async function getResponse(services: Services, projectId: string, id: string): Promise<KeptResponse> {
  const { trigger, attemptNumber } = (isId(id) && (await findTrigger(services, projectId, id))) || {};
  const range = {
    beforeAttempt: (attemptNumber ?? Infinity) + 1,
    limit: attemptNumber ? 1 : RECENT_ATTEMPTS,
  };
  const executions = trigger ? await readExecutionsOf(services, trigger, range) : [];
  const execution = executions.find((one) => one.execution.id === id)?.execution;
  if (!execution) throw new ApiError("NotFound", "Execution not found");
  const { response } = execution;
  if (!response) throw new ApiError("NotFound", "The execution has no response");
  if (!response.whole && !trigger?.definition.keepResponse)
    throw new ApiError("NotFound", "The response was not kept. Schedule with ttr-keep-response: true");
  return keptResponseView(services, response);
}
