import type { API_ENDPOINTS } from "../../shared/contract/api-endpoints.ts";
import type { Execution, Trigger } from "../../shared/contract/replies.ts";
import type { Authorized } from "../../shared/http/authorize.ts";
import type { Operations } from "../../shared/http/http-handler.ts";
import { sentToOf } from "../../shared/model/sent-to.ts";
import { policyCovers } from "../../shared/rules/policy-resolution.ts";
import { ApiError } from "../../shared/runtime/errors.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { readTriggers } from "../../shared/store/triggers.ts";
import { requireTrigger } from "../../shared/triggers/find.ts";

type ApiOperations = Operations<typeof API_ENDPOINTS>;

/** The same whether or not the other tag exists. */
function ownTag(tag: string, asked: string | undefined): string {
  if (asked === undefined || policyCovers(asked, tag)) return tag;
  throw new ApiError("Forbidden", "A portal key reads only its own tag");
}

function triggerFor(tag: string, trigger: Trigger): Trigger {
  const weights = Object.fromEntries(
    Object.entries(trigger.weights).filter(([weighted]) => weighted === tag),
  );
  const block =
    trigger.blockedBy === tag || trigger.blockedReason === "hours"
      ? {}
      : { blockedBy: null, blockedReason: null };
  // A callback goes to the company's own server, whose errors are not the customer's to read.
  return { ...trigger, tags: [tag], weights, callback: null, ...block };
}

/** A trigger tells of its latest attempt, which may have been made while it was another customer's. */
async function triggersFor(
  services: Services,
  projectId: string,
  tag: string,
  triggers: Trigger[],
): Promise<Trigger[]> {
  const telling = triggers.filter(({ lastError, progress }) => lastError !== null || progress !== null);
  const stored = await readTriggers(
    services,
    projectId,
    telling.map(({ id }) => id),
  );
  const own = stored.filter((trigger) => {
    if (!trigger || trigger.kind === "recurring") return false;
    return !trigger.execution || sentToOf(trigger.execution, trigger.definition).tags.includes(tag);
  });
  return triggers.map((trigger) => ({
    ...triggerFor(tag, trigger),
    ...(!own.some((each) => each?.id === trigger.id) && { lastError: null, progress: null }),
  }));
}

/** An execution has its trigger's names as they are now, when the trigger may be another customer's. */
async function executionsFor(
  services: Services,
  projectId: string,
  tag: string,
  executions: Execution[],
): Promise<Execution[]> {
  const ids = [...new Set(executions.map(({ triggerId }) => triggerId))];
  const own = (await readTriggers(services, projectId, ids)).filter((trigger) =>
    trigger?.definition.tags.includes(tag),
  );
  return executions.map((execution) => ({
    ...execution,
    tags: [tag],
    ...(!own.some((trigger) => trigger?.id === execution.triggerId) && { title: null, customKey: null }),
  }));
}

/** Any other key's call goes to the operation as it is. */
function confined<Call extends Authorized, Reply>(
  operation: (call: Call) => Promise<Reply>,
  forPortal: (call: Call, tag: string) => Promise<Reply>,
): (call: Call) => Promise<Reply> {
  return (call) => (call.caller.portal ? forPortal(call, call.caller.portal.tag) : operation(call));
}

/** Narrows each call that a portal key may make to the key's tag, and takes every other tag out of the reply. */
export function withPortalConfined(services: Services, all: ApiOperations): ApiOperations {
  const requireOwn = ({ caller }: Authorized, id: string, tag: string): Promise<unknown> =>
    requireTrigger(services, caller.projectId, id, tag);
  const onOwnTrigger = <Call extends Authorized & { pathValue: string }>(
    operation: (call: Call) => Promise<{ trigger: Trigger }>,
  ) =>
    confined(operation, async (call, tag) => {
      await requireOwn(call, call.pathValue, tag);
      const { trigger } = await operation(call);
      const [shown] = await triggersFor(services, call.caller.projectId, tag, [trigger]);
      return { trigger: shown as Trigger };
    });
  return {
    ...all,
    listTriggers: confined(all.listTriggers, async (call, tag) => {
      const reply = await all.listTriggers({
        ...call,
        query: { ...call.query, tag: ownTag(tag, call.query.tag) },
      });
      return { ...reply, triggers: await triggersFor(services, call.caller.projectId, tag, reply.triggers) };
    }),
    getTrigger: onOwnTrigger(all.getTrigger),
    listExecutions: confined(all.listExecutions, async (call, tag) => {
      const query = { ...call.query, tag: ownTag(tag, call.query.tag) };
      if (query.triggerId !== undefined) await requireOwn(call, query.triggerId, tag);
      const reply = await all.listExecutions({ ...call, query });
      return {
        ...reply,
        executions: await executionsFor(services, call.caller.projectId, tag, reply.executions),
      };
    }),
    getTagStatus: confined(all.getTagStatus, async (call, tag) => {
      const status = await all.getTagStatus({ ...call, pathValue: ownTag(tag, call.pathValue) });
      return { ...status, policy: status.policy && { ...status.policy, tag, fairBy: null } };
    }),
    replayTrigger: onOwnTrigger(all.replayTrigger),
    replayByFilter: confined(all.replayByFilter, (call, tag) => {
      // A customer must neither meet nor use up another's idempotency keys.
      const given = call.headers["ttr-idempotency-key"];
      const headers = { "ttr-idempotency-key": given && `\n${tag}\n${given}` };
      return all.replayByFilter({
        ...call,
        headers,
        body: { ...call.body, tag: ownTag(tag, call.body.tag) },
      });
    }),
  };
}
