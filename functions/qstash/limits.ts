import type { FlowLimits, QStashMessage } from "../../shared/model/qstash.ts";
import { ensurePolicy, listOwnPolicies } from "../../shared/projects/own-policies.ts";
import type { StoredPolicy } from "../../shared/rules/policy-fields.ts";
import { isTag } from "../../shared/rules/tags.ts";
import { mapConcurrently } from "../../shared/runtime/concurrency.ts";
import { ApiError } from "../../shared/runtime/errors.ts";
import { digest } from "../../shared/runtime/ids.ts";
import type { Services } from "../../shared/runtime/services.ts";
import type { Call } from "./http/route.ts";
import { MOST_REPLY_BYTES, sizeOf } from "./reading/views.ts";

/** A queue or a flow-control key is a tag with a policy. The policy's notes hold what QStash would show of it. */

export const MOST_AT_ONCE = 1_000_000_000;
const POLICIES_AT_ONCE = 25;
const PAGE_SIZE = 500;

export type Kind = "queue" | "key";

export interface LimitState extends FlowLimits {
  name: string;
  isPaused?: boolean;
  isPinnedParallelism?: boolean;
  isPinnedRate?: boolean;
}

/** A name that no tag could hold keeps its start, and gets a hash. */
export function tagOf(kind: Kind, name: string): string {
  const plain = `qstash/${kind}/${name}`;
  return isTag(plain) ? plain : `qstash/${kind}@${name.replace(/[^\w-]/g, "_").slice(0, 24)}.${digest(name)}`;
}

export function tagsOf({ queueName, flowControl }: QStashMessage): string[] {
  return [
    ...(queueName ? [tagOf("queue", queueName)] : []),
    ...(flowControl ? [tagOf("key", flowControl.key)] : []),
  ];
}

export function stateOf(policy: StoredPolicy | undefined, name = ""): LimitState {
  return { name, ...policy?.notes };
}

/** A pause is a rate of zero, since any number of tags can have one of those. */
export function changeLimits(
  services: Services,
  projectId: string,
  { kind, name }: { kind: Kind; name: string },
  change: (current: LimitState) => Partial<LimitState>,
): Promise<StoredPolicy> {
  return ensurePolicy(services, projectId, tagOf(kind, name), (policy) => {
    const current = { ...(kind === "queue" && { parallelism: 1 }), ...stateOf(policy, name) };
    const state = { ...current, ...change(current) };
    const { parallelism, rate, period = 1, isPaused } = state;
    const ordered = kind === "queue" && parallelism === 1;
    return {
      ordered,
      maxConcurrent: (!ordered && parallelism) || null,
      throughput: { ...(rate && { [`${period}s`]: rate }), ...(isPaused && { "1s": 0 }) },
      notes: Object.fromEntries(Object.entries(state).filter(([, value]) => value)),
    };
  });
}

/** Makes the queues that are missing. Each key gets the values of its last message, unless they are pinned. */
export async function ensureLimits(
  services: Services,
  projectId: string,
  messages: QStashMessage[],
): Promise<void> {
  const changes = new Map<string, () => Promise<unknown>>();
  const keysWithValues = new Set<string>();
  for (const { queueName, flowControl } of messages) {
    if (queueName)
      changes.set(tagOf("queue", queueName), () =>
        changeLimits(services, projectId, { kind: "queue", name: queueName }, () => ({})),
      );
    if (!flowControl) continue;
    const { key: name, parallelism, rate, period } = flowControl;
    const hasValues = Boolean(parallelism ?? rate);
    if (hasValues) keysWithValues.add(name);
    else if (keysWithValues.has(name)) continue;
    changes.set(tagOf("key", name), () =>
      changeLimits(services, projectId, { kind: "key", name }, ({ isPinnedParallelism, isPinnedRate }) => ({
        ...(hasValues && !isPinnedParallelism && { parallelism }),
        ...(hasValues && !isPinnedRate && { rate, period }),
      })),
    );
  }
  await mapConcurrently([...changes.values()], POLICIES_AT_ONCE, (change) => change());
}

/** QStash's lists have no pages, so one that does not fit a call is refused. */
export async function listLimits<View>(
  { services, projectId, stopAt }: Call,
  kind: Kind,
  viewOf: (policy: StoredPolicy) => Promise<View>,
): Promise<View[]> {
  const tag = `qstash/${kind}*`;
  const views: View[] = [];
  let cursor: string | undefined;
  do {
    const page = await listOwnPolicies(services, projectId, { tag, cursor, limit: PAGE_SIZE });
    const own = page.policies.filter(({ notes }) => notes?.name !== undefined);
    views.push(...(await mapConcurrently(own, POLICIES_AT_ONCE, viewOf)));
    cursor = page.nextCursor ?? undefined;
    if (sizeOf(views) > MOST_REPLY_BYTES || (cursor && services.clock.now() >= stopAt))
      throw new ApiError(
        "PreconditionFailed",
        `There are too many ${kind}s for one reply. Read them by name, or page through Duecall's GET /tag-policies?tag=${tag}`,
      );
  } while (cursor);
  return views;
}
