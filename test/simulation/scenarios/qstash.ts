/** Messages by QStash's protocol: duplicates make one, a queue keeps order with its callbacks, a new key's rate binds, and all are signed. */
import { claimsOf, qstashClient, urlOf } from "../../qstash/support.ts";
import { MINUTE, mostInWindow, ok, SECOND } from "../../support/world.ts";
import type { Stage } from "../definitions.ts";
import { ownProject } from "../own-project.ts";
import { misdirect, onEveryCall, onWrites, rewriting } from "../planting.ts";
import type { Scenario } from "../scenario.ts";

const [RATE, PERIOD_MS] = [2, 3 * SECOND];

async function begin(stage: Stage) {
  const { world, plan } = stage;
  const project = await ownProject(stage, "qstash");
  const q = qstashClient(project);
  const at = (path: string) => world.target.arrivalsAt(`/qstash/${path}`);
  const ids = new Set<string>();

  /** With an id of its own, a publish can be repeated after any failure. */
  async function publish(route: string, path: string, options = {}) {
    const all = { "Deduplication-Id": path, Timeout: "5s", Retries: "2", "Retry-Delay": "1500", ...options };
    ids.add((await ok(project.surely(() => q.post(route, `/qstash/${path}`, all)))).messageId);
  }

  function* problems(key: string) {
    if (ids.size !== 9) yield `9 distinct messages got ${ids.size} ids`;
    const order = at("queue").map(({ path }) => path.at(-1));
    if (order.join() !== order.toSorted().join()) yield `a queue sent ${order}`;
    if (mostInWindow(at("key"), PERIOD_MS - 2 * plan.skewMs) > RATE) yield "a key went over its rate";
    const attempts = at("").map(
      ({ headers }) => `${headers["upstash-message-id"]} ${headers["upstash-retried"]}`,
    );
    if (new Set(attempts).size < attempts.length) yield "an attempt was sent twice";
    for (const { url, headers } of at(""))
      if (claimsOf(headers["upstash-signature"], key)?.sub !== url) yield `${url} was not signed`;
  }

  return {
    async *run() {
      world.target.on("/qstash/", {});
      world.target.on("/qstash/queue/0", { status: 404 }, {});
      world.target.on("/qstash/queue/told/1", { status: 500 }, {});
      const limited = {
        "Flow-Control-Key": "k",
        "Flow-Control-Value": `rate=${RATE}, period=${PERIOD_MS}ms`,
      };
      const enqueue = async () => {
        for (const n of [0, 1, 2]) {
          await publish("/enqueue/q", `queue/${n}`, {
            Callback: urlOf(`/qstash/queue/told/${n}`),
            "Callback-Timeout": "5s",
            "Callback-Retry-Delay": "2000",
          });
          // Acceptance goes by the clock of the instance that takes the call.
          await world.clock.sleep(2 * plan.skewMs);
        }
      };
      await Promise.all([
        enqueue(),
        ...[0, 1, 2].map(() => publish("/publish", "same")),
        ...[0, 1, 2, 3, 4].map((n) => publish("/publish", `key/${n}`, limited)),
      ]);
      const haveEnded = async () =>
        (await Promise.all([...ids].map(project.view))).every((view) => view?.outcome);
      if (!(await project.holdsWithin(MINUTE, haveEnded))) yield "qstash: a message never ended";
      const { current } = await ok(project.surely(() => q.call("GET", "/keys")));
      for (const problem of problems(current)) yield `qstash: ${problem}`;
    },
  };
}

const losingPolicy = (field: string, value: unknown) =>
  onWrites(
    (record) => record.policy?.[field],
    rewriting(({ policy }) => Object.assign(policy, { [field]: value })),
    MINUTE,
  );

export const qstash: Scenario = {
  name: "qstash",
  chance: 0.04,
  begin,
  plantedFaults: [
    {
      fault: "a first publish that its duplicates cannot find",
      plant: onEveryCall(({ input }) => input.Item?.pk?.S.startsWith("QP#"), misdirect, MINUTE),
      caught: /^qstash: 9 distinct/,
    },
    { fault: "a queue without order", plant: losingPolicy("ordered", false), caught: /^qstash: a queue/ },
    { fault: "a key without its rate", plant: losingPolicy("throughput", null), caught: /^qstash: a key/ },
    {
      fault: "a message that is stored as a plain trigger",
      plant: onWrites(
        (record) => record.definition?.qstash,
        rewriting(({ definition }) => delete definition.qstash),
        MINUTE,
      ),
      caught: /^qstash: .* not signed/,
    },
  ],
};
