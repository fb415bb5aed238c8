import { requestLooks, wakeGates } from "../limits/request-look.ts";
import { withoutDone } from "../projects/change-config.ts";
import type { Config } from "../projects/config.ts";
import { findPolicyById } from "../projects/write-policy.ts";
import { HOUR_MS } from "../rules/durations.ts";
import { policyCovers } from "../rules/policy-resolution.ts";
import { LONGEST_CALL_MS } from "../rules/timings/calls.ts";
import { type ListedBacklog, readBacklogList, unlistBacklogs } from "../store/backlog-list.ts";
import { type ConfigHead, changeConfigHead, saveConfigHead } from "../store/configs.ts";
import { readPolicyItems, savePolicyItem } from "../store/policy-items.ts";
import { persevere, unlessRaceLost } from "../store/races.ts";
import { followChangedHours } from "../triggers/keep-hours.ts";
import { ticketOlderTriggers } from "../triggers/ticket-older-triggers.ts";
import type { GateKeepers } from "./gate-keepers.ts";

const GATES_PER_PAGE = 200;
/** Looking at this many itself saves an executor the trip through the queue. */
const MOST_LOOKED_AT_HERE = 10;

/** Each gate is marked before it is woken, so a lost wake-up is the sweeper's to repeat. */
async function wakeBacklogs(keepers: GateKeepers, projectId: string, listed: ListedBacklog[]): Promise<void> {
  const { services } = keepers.executor;
  const tags = await requestLooks(services, projectId, [...new Set(listed.map(({ tag }) => tag))]);
  const leftByCrashes = listed.filter(
    ({ tag, openedAt }) => !tags.includes(tag) && openedAt < services.clock.now() - HOUR_MS,
  );
  await unlistBacklogs(services, leftByCrashes);
  if (tags.length <= MOST_LOOKED_AT_HERE) for (const tag of tags) keepers.lookAt(projectId, tag);
  else await wakeGates(services, projectId, tags);
}

async function wakeUnannounced(keepers: GateKeepers, { head }: Config): Promise<void> {
  const { services } = keepers.executor;
  const { projectId } = head;
  if (head.unannounced.length === 0) return;
  let afterTag: string | undefined;
  do {
    const page = await readBacklogList(services, projectId, { afterTag, limit: GATES_PER_PAGE });
    afterTag = page.length === GATES_PER_PAGE ? page.at(-1)?.tag : undefined;
    const matching = page.filter(({ tag }) => head.unannounced.some((changed) => policyCovers(changed, tag)));
    await wakeBacklogs(keepers, projectId, matching);
  } while (afterTag !== undefined);
  // If the policies have changed again, that change's own wake-up covers these tags too.
  await unlessRaceLost(saveConfigHead(services, { ...head, unannounced: [] }));
}

async function announceDocument(keepers: GateKeepers, projectId: string): Promise<void> {
  const { services } = keepers.executor;
  const configs = keepers.executor.configOf(projectId);
  const changeHead = (change: (head: ConfigHead) => Partial<ConfigHead>) =>
    persevere(services, () => changeConfigHead(services, projectId, change));
  const config = await configs.fresh([]);
  const { newlyOrdered, changedHours } = config.head;
  await wakeUnannounced(keepers, config);
  if (newlyOrdered) {
    const tags = newlyOrdered.map(({ tag }) => tag);
    await ticketOlderTriggers(services, projectId, tags);
    // Their gates wait for this, and must hear of it.
    await changeHead((head) => ({
      newlyOrdered: withoutDone(head.newlyOrdered, newlyOrdered),
      unannounced: [...new Set([...head.unannounced, ...tags])],
    }));
    await wakeUnannounced(keepers, await configs.fresh([]));
  }
  if (!changedHours) return;
  await followChangedHours(services, projectId, changedHours);
  await changeHead((head) => ({ changedHours: withoutDone(head.changedHours, changedHours) }));
}

/** A later change keeps what is left to do, and has a wake-up of its own. So a lost race ends this. */
async function announceItem(keepers: GateKeepers, projectId: string, tag: string): Promise<void> {
  const { services } = keepers.executor;
  let [item] = await readPolicyItems(services, projectId, [tag]);
  if (!item?.unannounced) return;
  const { movingId, orderedSince, hoursSince } = item.unannounced;
  const mayYetMove = movingId && services.clock.now() < item.changedAt + LONGEST_CALL_MS;
  if (movingId) await findPolicyById(services, projectId, movingId);
  if (orderedSince) {
    await ticketOlderTriggers(services, projectId, [tag]);
    item = await savePolicyItem(services, { ...item, unannounced: { hoursSince, movingId } });
  }
  for (const waiting of await requestLooks(services, projectId, [tag])) keepers.lookAt(projectId, waiting);
  if (hoursSince) await followChangedHours(services, projectId, [{ tag, since: hoursSince }]);
  await savePolicyItem(services, { ...item, unannounced: mayYetMove ? { movingId } : undefined });
}

/** Does what follows from a change to the configuration's document, or to one tag's item. That stays in the `due` index until then. */
export async function announcePolicies(keepers: GateKeepers, projectId: string, tag?: string): Promise<void> {
  await (tag === undefined
    ? announceDocument(keepers, projectId)
    : unlessRaceLost(announceItem(keepers, projectId, tag)));
}
