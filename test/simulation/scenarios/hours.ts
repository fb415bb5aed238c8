/** Triggers of three zones wait in one line while their hours close and open. No attempt of any cause starts outside them. */
import { MINUTE, SECOND } from "../../support/world.ts";
import type { Stage } from "../definitions.ts";
import { ownProject } from "../own-project.ts";
import { onWrites, rewriting } from "../planting.ts";
import type { Scenario } from "../scenario.ts";

const NOON = Date.parse("2029-06-01T12:00:00Z");

/** The policy closes two of the zones, and the third's own hours close it, each for two minutes from that past noon UTC. */
const POLICY_HOURS = "12:04-17:33, 17:35-12:02";
const ZONES = {
  utc: { closesAt: 2, fields: {} },
  kolkata: { closesAt: 3, fields: { timezone: "Asia/Kolkata" } },
  kathmandu: { closesAt: 2, fields: { timezone: "Asia/Kathmandu", hours: "17:49-17:47" } },
};

async function begin(stage: Stage) {
  const { world, plan, random } = stage;
  const project = await ownProject(stage, "hours");
  const limit = random.pick([{ throughput: { "3s": 1 } }, { maxConcurrent: 1 }]);
  const retry = {
    retryStrategy: "fixed",
    retryInitialDelaySeconds: random.between(5, 40),
    retryMaxAttempts: 4,
  };
  await project.putPolicy({
    tag: "line",
    hours: POLICY_HOURS,
    requestTimeoutSeconds: 15,
    ...limit,
    ...retry,
  });
  const singles = Array.from({ length: 30 }, (_, n) => {
    const zone = Object.keys(ZONES)[n % 3];
    return {
      url: `/hours/${zone}/${n}`,
      at: NOON + random.between(100, 130) * SECOND,
      tags: ["line"],
      ...ZONES[zone].fields,
    };
  });
  const rate = {
    url: "/hours/kathmandu/rate",
    at: "rate(20 seconds)",
    startsAt: "2029-06-01T12:01:40Z",
    maxRuns: 4,
  };

  return {
    async *run() {
      world.target.on("/hours/", { latencyMs: 3000 });
      for (const { url } of singles.slice(0, 9)) world.target.on(url, { status: 500 }, { latencyMs: 3000 });
      const items = [...singles, { ...rate, ...ZONES.kathmandu.fields }].map((item) => ({
        ...item,
        runMissed: true,
      }));
      const ids = await project.create(items);
      await world.clock.sleep(Math.max(0, NOON + 3 * MINUTE - world.now()));
      for (const id of ids.slice(0, 6)) await project.call("POST", `/triggers/${id}/replay`);
      const haveEnded = async () =>
        (await Promise.all(ids.map(project.view))).every(({ status }) => status === "completed");
      if (!(await project.holdsWithin(6 * MINUTE, haveEnded)))
        yield "stranded: not all that waited for their hours have ended";
      await project.byFilter("cancel", { status: "pending" });

      for (const { path, at } of project.arrivals()) {
        const closesAt = NOON + ZONES[path.split("/")[2]].closesAt * MINUTE;
        if (at >= closesAt + plan.skewMs && at < closesAt + 2 * MINUTE - plan.skewMs)
          yield `outside its hours: ${path} arrived ${at - closesAt} ms after closing`;
      }
    },
  };
}

export const hours: Scenario = {
  name: "hours",
  chance: 0.04,
  begin,
  plantedFaults: [
    {
      fault: "a trigger that is stored without its hours",
      plant: onWrites(
        (record) => record.definition?.hours,
        rewriting(({ definition }) => delete definition.hours),
      ),
      caught: /^outside its hours/,
    },
    {
      fault: "a trigger that is stored without its zone",
      plant: onWrites(
        (record) => record.definition?.timezone,
        rewriting(({ definition }) => delete definition.timezone),
      ),
      caught: /^outside its hours/,
    },
  ],
};
