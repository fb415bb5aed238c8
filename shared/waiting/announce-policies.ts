import { requestLooks, wakeGates } from "../limits/request-look.ts";
import type { Config } from "../projects/config.ts";
import { HOUR_MS } from "../rules/durations.ts";
import { policyCovers } from "../rules/policy-resolution.ts";
import { type BacklogName, readBacklogList, unlistBacklogs } from "../store/backlog-list.ts";
import { saveConfigHead } from "../store/configs.ts";
import { unlessRaceLost } from "../store/races.ts";
import { followChangedHours } from "../triggers/keep-hours.ts";
import { ticketNewlyOrdered } from "../triggers/ticket-older-triggers.ts";
import type { GateKeepers } from "./gate-keepers.ts";

const GATES_PER_PAGE = 200;
/** Looking at this many itself saves an executor the trip through the queue. */
const MOST_LOOKED_AT_HERE = 10;

/** Each gate is marked before it is woken, so a lost wake-up is the sweeper's to repeat. */
async function wakeBacklogs(
  keepers: GateKeepers,
  projectId: string,
  listed: (BacklogName & { openedAt: number })[],
): Promise<void> {
  const { services } = keepers.executor;
  const tags = await requestLooks(services, projectId, [...new Set(listed.map(({ tag }) => tag))]);
  const leftByCrashes = listed.filter(
    ({ tag, openedAt }) => !tags.includes(tag) && openedAt < services.clock.now() - HOUR_MS,
  );
  await unlistBacklogs(services, leftByCrashes);
  if (tags.length <= MOST_LOOKED_AT_HERE) for (const tag of tags) keepers.of(projectId, tag).lookIn(0);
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

/** Wakes the backlogs whose policies have changed. The change stays in the `due` index until all are marked. */
export async function announcePolicies(keepers: GateKeepers, projectId: string): Promise<void> {
  const configs = keepers.executor.configOf(projectId);
  const config = await configs.fresh();
  await wakeUnannounced(keepers, config);
  if (config.head.newlyOrdered) {
    await ticketNewlyOrdered(keepers.executor.services, config);
    await wakeUnannounced(keepers, await configs.fresh());
  }
  if (config.head.changedHours) await followChangedHours(keepers.executor.services, config.head);
}
