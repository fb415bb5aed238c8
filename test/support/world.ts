/**
 * A whole deployment in memory: the real handlers and SDK clients, a fake clock, and a scripted target.
 *
 *   const world = await createWorld();
 *   world.target.on("/flaky", { status: 500 }, { status: 200, latencyMs: 2000 });
 *   await world.putPolicy({ tag: "a", retryStrategy: "fixed", retryInitialDelaySeconds: 5 });
 *   const { triggerId } = await world.schedule({ url: "/flaky", at: "now | add 1h", tags: ["a"] });
 *   await world.advance(2 * HOUR);
 *   expect(world.target.arrivals.map((arrival) => arrival.at - world.start)).toEqual([HOUR, HOUR + 5010]);
 *
 * Time moves only inside `advance`, `advanceTo`, `advanceUntil`, `run`, and an API call that has to wait. Calls
 * started together (`Promise.all`) race, step by step, and the same way on every run.
 *
 * API (project-client.ts): `api(method, path, { headers, body, json })`, `cancel`, `replay`, `trySchedule`,
 * `tryBulk` and `tryDeclare` give the whole reply. `schedule`, `bulk`, `declare`, `putPolicy`, `trigger`,
 * `triggers`, `executions` and `tag` give the result or throw. Lists lag: advance a second before reading one.
 * Target (scripted-target.ts, arrival-measures.ts): `target.on`, `respond`, `arrivals`, `arrivalsAt`.
 * Records: `calls` and `usage(match)` (call-path.ts), `invocations`, `logs`, `metrics`, `items()`, `schedules`.
 * Limits (aws-limits.ts): the option `limits`, `setWriteUnits`, and the counts in `throttles`.
 * Faults (faults.ts): `onCall`, `onMessage`, `dropMessages`, `clearFaults`, `kill`.
 *
 * The call that is moving the clock throws if a handler makes a call that AWS would refuse, leaves work running
 * after it returns, or throws or times out although the test has caused no fault.
 */
import { unmarshall } from "@aws-sdk/util-dynamodb";
import { indexOldTriggers } from "../../shared/migrations/index-old-triggers.ts";
import { createProject } from "../../shared/projects/projects.ts";
import type { SettingName } from "../../shared/runtime/settings.ts";
import { INDEXES, TTL_ATTRIBUTE } from "../../shared/store/table-schema.ts";
import { SWEEP_INTERVAL_SECONDS } from "../../shared/topology.ts";
import type { Strictness } from "./aws/strict-aws.ts";
import type { AwsLimits } from "./aws-limits.ts";
import type { CallRecord } from "./call-path.ts";
import { createDeployment } from "./deployment.ts";
import type { Role } from "./instance.ts";
import { projectClient } from "./project-client.ts";
import { REAL_HANDLERS } from "./real-handlers.ts";
import { isSweepersDoing, type SweeperMode, startSweepTimer } from "./sweep-timer.ts";

export { mostInFlight, mostInWindow } from "./arrival-measures.ts";
export { newTable, usualLimits } from "./aws-limits.ts";
export { ok } from "./project-client.ts";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export interface WorldOptions {
  /** @default 2029-06-01T12:00:00Z */
  start?: string | number;
  seed?: number | string;
  /** The first project's monthly quota. */
  quota?: number;
  settings?: Partial<Record<SettingName, string>>;
  /** See sweep-timer.ts. @default "on" */
  sweeper?: SweeperMode;
  /** `false` turns off lag, short pages and partial batches, for exact counts. Size limits always hold. */
  strict?: false | Partial<Strictness>;
  /** Write capacity, Lambda's concurrency, CPU and cold starts, such as `usualLimits()`. @default none */
  limits?: AwsLimits;
  /** An SDK call's round trip. @default 0 */
  latencyMs?: number | ((call: CallRecord) => number);
  /** How far a new instance's clock is off. */
  skewMs?: (role: Role) => number;
  /** 1 gives every wake-up an executor of its own. @default 10 */
  dispatchBatchSize?: number;
  /** `false` makes every invocation a cold start. */
  reuseInstances?: boolean;
  /** @default up to 60 s, by the seed */
  schedulerLateMs?: number;
  /** From RunTask until the long lane runs. @default 45 s */
  taskStartMs?: number;
  /** Shorter than the real ones, to see an invocation run out of time. */
  timeLimitsMs?: Partial<Record<Role, number>>;
  /** @default AWS_ENDPOINT_URL_DYNAMODB, or else dynalite in memory */
  dynamoEndpoint?: string;
}

export type World = Awaited<ReturnType<typeof createWorld>>;

export async function createWorld(options: WorldOptions = {}, handlers = REAL_HANDLERS) {
  const deployment = await createDeployment(handlers, options);
  const { clock, cloud, services, run, invoke } = deployment;
  const storedItems = () => [...cloud.table.items.values()];

  const sweeper = startSweepTimer(clock, {
    sweep: () => cloud.invokeAsynchronously("sweeper", {}, clock.now() + SWEEP_INTERVAL_SECONDS * SECOND),
    earliestDueAt: () =>
      storedItems().reduce((earliest, item) => {
        const isIndexed = item[INDEXES.due.partitionKey] && item[INDEXES.due.sortKey];
        return isIndexed ? Math.min(earliest, Number(item[INDEXES.due.sortKey].N)) : earliest;
      }, Number.POSITIVE_INFINITY),
  });
  deployment.callListeners.add((call) => !isSweepersDoing(call) && sweeper.noteActivity());

  const withKey = (apiKey: string | undefined) => projectClient(apiKey, { now: () => clock.now(), invoke });
  async function addProject({ name = "test", quota }: { name?: string; quota?: number } = {}) {
    const { projectId, apiKey } = await run(createProject(services, { name, quota }));
    return { projectId, ...withKey(apiKey) };
  }
  const project = await addProject({ quota: options.quota });
  // As the first sweep after a deploy does, which finds nothing old.
  await run(indexOldTriggers(services, () => true));
  // Only now, or a sweep that falls into the set-up would race it.
  sweeper.setMode(options.sweeper ?? "on");
  const advance = (milliseconds: number) => deployment.advanceTo(clock.now() + milliseconds);
  deployment.calls.length = 0;

  return {
    ...deployment,
    ...project,
    withKey,
    addProject,
    advance,
    /** Advances in steps until the condition holds, and throws if it doesn't in time. */
    async advanceUntil(condition: () => unknown, { withinMs = HOUR, stepMs = 100 } = {}) {
      for (const deadline = clock.now() + withinMs; !(await condition()); await advance(stepMs)) {
        if (clock.now() >= deadline) throw new Error(`Not within ${withinMs} ms: ${condition}`);
      }
    },
    setSweeper: sweeper.setMode,
    /** Runs the sweeper now, and gives its result. */
    sweep: async (event = {}) => (await invoke("sweeper", event)).result,
    /** The table's items, as the store wrote them. */
    items: () => storedItems().map((item) => unmarshall(item)),
    /** What DynamoDB does at some time after an item's `ttl`. */
    async deleteExpiredItems() {
      const expired = storedItems().filter((item) => Number(item[TTL_ATTRIBUTE]?.N) * SECOND < clock.now());
      for (const item of expired) await run(clock.inOneInstant(() => cloud.table.remove(item)));
    },
    schedules: cloud.schedules,
    queues: cloud.queues,
    /** Needed only to remove the tables from an engine outside this process. */
    close: cloud.deleteTables,
  };
}
