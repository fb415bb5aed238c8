/** Workers acknowledge their jobs early, late, twice or never, while some are cancelled or erased. The cap holds over them all. */
import { ack, heartbeat } from "../../support/jobs.ts";
import type { Arrival } from "../../support/scripted-target.ts";
import { SECOND } from "../../support/world.ts";
import type { Stage } from "../definitions.ts";
import { ownProject } from "../own-project.ts";
import { onWrites, rewriting } from "../planting.ts";
import type { Scenario } from "../scenario.ts";

const TIMEOUT_MS = 8 * SECOND;
const ATTEMPTS = 2;

/** What a worker knows. Its job has certainly not ended before `activeUntil`, unless it was erased. */
interface Work {
  id: string;
  job: Arrival;
  activeUntil: number;
  acknowledged?: { outcome: string; status: number };
}

async function begin(stage: Stage) {
  const { world, plan, random } = stage;
  const project = await ownProject(stage, "jobs");
  const cap = random.between(1, 3);
  const retries = { retryStrategy: "fixed", retryInitialDelaySeconds: 1, retryMaxAttempts: ATTEMPTS };
  await project.putPolicy({ tag: "workers", maxConcurrent: cap, requestTimeoutSeconds: 3, ...retries });
  const item = {
    url: "/jobs/",
    at: "now | add 2s",
    tags: ["workers"],
    ackTimeoutSeconds: TIMEOUT_MS / SECOND,
  };
  const ids: string[] = [];
  // A call each, so that several executors compete.
  for (let n = 0; n < 3 * cap + 1; n++) ids.push(...(await project.create([item])));
  const works: Work[] = [];
  const erasedAt = new Map<string, number>();
  const slackMs = 2 * plan.skewMs + 50;

  async function workOn(job: Arrival) {
    const id = job.headers["duecall-trigger-id"];
    const work: Work = { id, job, activeUntil: job.at + TIMEOUT_MS - slackMs };
    works.push(work);
    for (let beats = random.between(0, 2); beats > 0; beats--) {
      await world.clock.sleep(random.between(0, TIMEOUT_MS / 2));
      const sentAt = world.now();
      if ((await heartbeat(world, job, { beats })).status === 200)
        work.activeUntil = sentAt + TIMEOUT_MS - slackMs;
    }
    if (random.chance(0.15)) return;
    await world.clock.sleep(random.pick([0, 300, 2000, TIMEOUT_MS]));
    const outcome = random.pick(["succeeded", "succeeded", "failed"]);
    const rival = random.pick([undefined, undefined, undefined, "cancel", "erase"]);
    if (rival === "erase") erasedAt.set(id, world.now());
    work.activeUntil = Math.min(work.activeUntil, world.now());
    const [{ status }] = await Promise.all([
      project.surely(() => ack(world, job, { outcome })),
      rival === "cancel" && project.call("POST", `/triggers/${id}/cancel`),
      rival === "erase" && project.call("DELETE", `/triggers/${id}`),
    ]);
    work.acknowledged = { outcome, status };
  }

  function* checkCap() {
    const isActiveAt = (time: number) => (work: Work) =>
      work.job.at <= time &&
      time < Math.min(work.activeUntil, erasedAt.get(work.id) ?? Infinity) &&
      // A request that broke off, or was not answered in time, ends its attempt.
      (work.job.status === 202 || time < (work.job.endedAt ?? Infinity));
    for (const { job } of works) {
      const count = works.filter(isActiveAt(job.at)).length;
      if (count > cap) yield `jobs over the cap: ${count} at once under a cap of ${cap}`;
    }
  }

  async function* checkEndings() {
    for (const { id, job, acknowledged } of works.filter((work) => !erasedAt.has(work.id))) {
      const { executions } = (await project.call("GET", `/executions?triggerId=${id}`)).body;
      const attempt = job.headers["duecall-attempt"];
      const ended = executions.find(({ attemptNumber }) => String(attemptNumber) === attempt);
      const recorded =
        ended?.responseStatus === 202 ? (ended.errorMessage ? "failed" : "succeeded") : "neither";
      const told = acknowledged?.status === 200 ? acknowledged.outcome : "neither";
      if (recorded !== told || ![200, 410].includes(acknowledged?.status ?? 200))
        yield `job ended wrongly: attempt ${attempt} of ${id} is ${recorded}, after ${JSON.stringify(acknowledged)}`;
      if (
        works.filter((other) => other.id === id && other.job.headers["duecall-attempt"] === attempt).length >
        1
      )
        yield `job sent twice: attempt ${attempt} of ${id}`;
    }
  }

  return {
    async *run() {
      const working: Promise<void>[] = [];
      const noticeJobs = () => working.push(...project.arrivals().slice(working.length).map(workOn));
      world.target.on("/jobs/", () => {
        // The request arrives a moment from now, unless it is withheld.
        for (const delayMs of [20, 150, 500, 2000]) world.clock.after(delayMs, noticeJobs);
        return { status: 202, latencyMs: random.pick([10, 10, 600]) };
      });
      const isOver = async () => {
        noticeJobs();
        for (const id of ids) {
          const { status, nextAttemptAt } = (await project.view(id)) ?? {};
          if (nextAttemptAt || status === "running") return false;
        }
        return (await project.call("GET", "/tags/workers")).body.inFlight === 0;
      };
      if (!(await project.holdsWithin(ids.length * ATTEMPTS * 3 * TIMEOUT_MS, isOver)))
        yield "jobs stuck: a slot was never freed, or a job never began";
      await Promise.all(working);
      yield* checkCap();
      yield* checkEndings();
    },
  };
}

const hasJobs = (record) => record.jobs !== undefined;

export const jobs: Scenario = {
  name: "jobs",
  chance: 0.06,
  begin,
  plantedFaults: [
    {
      fault: "a gate forgets its jobs",
      plant: onWrites(
        hasJobs,
        rewriting((gate) => Object.assign(gate.jobs, { count: 0 })),
      ),
      caught: /jobs over the cap/,
    },
    {
      fault: "an acknowledged attempt does not free its slot",
      plant: onWrites(
        (record) => record.execution?.isAcknowledged,
        rewriting((trigger) => delete trigger.followUps),
      ),
      caught: /jobs stuck/,
    },
    {
      fault: "an acknowledgement is recorded as a timeout",
      plant: onWrites(
        (record) => record.execution?.isAcknowledged,
        rewriting((trigger) => delete trigger.execution.response),
      ),
      caught: /job ended wrongly/,
    },
  ],
};
