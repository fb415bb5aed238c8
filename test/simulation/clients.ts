/** What clients do during the storm. They share a few keys and pick recent triggers, so that they collide. */
import { SECOND } from "../support/world.ts";
import { newDefinition, SETTINGS_TAGS, type Stage } from "./definitions.ts";
import type { Definition, Operation } from "./ledger.ts";
import { MANY_USERS } from "./plan.ts";

export const CUSTOM_KEYS = ["key-1", "key-2"];
export const DECLARED_KEYS = ["declared-1", "declared-2", "declared-3"];
const TRIES_WITH_KEY = 5;

/** Every cron costs a send per run until the end, so there are few. */
const MOST_CRONS = 4;

/** Instances and declared triggers are known only from the list. */
export async function someTriggerId({ world, ledger, random }: Stage) {
  if (ledger.placements.length > 0 && random.chance(0.8))
    return random.pick(ledger.placements.slice(-8)).triggerId;
  const { body } = await world.api("GET", "/triggers?limit=5");
  return random.pick(body?.triggers ?? [])?.id;
}

/** Follows the cursor until a page fails. A later page's refusal has left the earlier ones changed, so it counts as a 5xx. */
export function callByFilter(
  { world, ledger }: Stage,
  subject: Partial<Operation>,
  verb: string,
  json: object,
) {
  async function fromCursor(cursor?: string) {
    const reply = await world.api("POST", `/triggers/${verb}`, { json: { ...json, cursor } });
    if (reply.status >= 300) return cursor ? { ...reply, status: Math.max(reply.status, 500) } : reply;
    return reply.body.nextCursor ? fromCursor(reply.body.nextCursor) : reply;
  }
  return ledger.perform({ ...subject, json }, fromCursor);
}

function createActions(stage: Stage) {
  const { plan, world, ledger, random } = stage;
  const recentPlacement = () => random.pick(ledger.placements.slice(-8));
  const mayAddCron = () =>
    plan.actions.includes("cron") &&
    [...ledger.definitions.values()].filter((definition) => definition.everySeconds).length < MOST_CRONS;
  let declared: Definition[] = [];

  /** As a careful client does: it repeats a call only under an idempotency key. */
  function submit(subject, send: (options: { idempotencyKey?: string }) => Promise<unknown>) {
    const idempotencyKey = random.chance(0.6) ? `call-${ledger.operations.length}` : undefined;
    const call = () => send({ idempotencyKey });
    const mostTries = idempotencyKey ? TRIES_WITH_KEY : 1;
    const impatientRepeats = idempotencyKey && subject.kind === "place" && random.chance(0.15) ? 1 : 0;
    return Promise.all(
      Array.from({ length: 1 + impatientRepeats }, () => ledger.perform(subject, call, mostTries)),
    );
  }

  const place = (definition: Definition, triggerId?: string) =>
    submit({ kind: "place", definitions: [definition], triggerId }, (options) =>
      world.trySchedule({ ...definition.item, ...options, triggerId }),
    );

  return {
    schedule: () => place(newDefinition(stage)),
    cron: () => place(newDefinition(stage, { isCron: mayAddCron() })),
    keyed: () =>
      place(
        newDefinition(stage, {
          isCron: mayAddCron() && random.chance(0.4),
          customKey: random.pick(CUSTOM_KEYS),
        }),
      ),

    bulk(count = random.between(2, plan.tags === MANY_USERS ? 30 : 5), isInCrowd = false) {
      const keys = plan.actions.includes("keyed") ? CUSTOM_KEYS.filter(() => random.chance(0.3)) : [];
      const definitions = Array.from({ length: count }, (_, index) =>
        newDefinition(stage, { customKey: keys[index], isInCrowd }),
      );
      const items = definitions.map(({ item }) => item);
      return submit({ kind: "place", definitions }, (options) => world.tryBulk(items, options));
    },

    declare() {
      const definitions = DECLARED_KEYS.filter(() => random.chance(0.8)).map((customKey) => {
        const unchanged = random.chance(0.6) && declared.find((known) => known.customKey === customKey);
        return unchanged || newDefinition(stage, { isCron: mayAddCron() && random.chance(0.3), customKey });
      });
      declared = definitions;
      const items = definitions.map(({ item }) => item);
      return submit({ kind: "declare", definitions }, (options) =>
        world.tryDeclare("scope", items, { ...options, allowEmpty: true }),
      );
    },

    edit() {
      const placement = recentPlacement();
      if (!placement) return undefined;
      return place(
        newDefinition(stage, { isCron: placement.definition.everySeconds !== undefined }),
        placement.triggerId,
      );
    },

    async cancel() {
      if (plan.actions.includes("keyed") && random.chance(0.3)) {
        const customKey = random.pick(CUSTOM_KEYS);
        return ledger.perform({ kind: "cancel", customKey }, () => world.cancel({ customKey }));
      }
      const triggerId = await someTriggerId(stage);
      if (!triggerId) return undefined;
      return random.chance(0.7)
        ? ledger.perform({ kind: "cancel", triggerId }, () => world.cancel(triggerId), random.between(1, 3))
        : ledger.perform({ kind: "cancelRunning", triggerId }, () =>
            world.api("POST", `/triggers/${triggerId}/cancel`),
          );
    },

    async replay() {
      const triggerId = await someTriggerId(stage);
      return triggerId && ledger.perform({ kind: "replay", triggerId }, () => world.replay(triggerId));
    },

    async patch() {
      const triggerId = await someTriggerId(stage);
      const header = `x-patch-${ledger.operations.length}`;
      const headers = { [header]: "1" };
      if (triggerId && random.chance(0.8)) {
        const call = () => world.api("PATCH", `/triggers/${triggerId}`, { json: { headers } });
        return ledger.perform({ kind: "patch", triggerId, header }, call, random.between(1, 3));
      }
      const json = { status: "pending,active", set: { headers } };
      return callByFilter(stage, { kind: "patchMany" }, "update", json);
    },

    async erase() {
      const triggerId = await someTriggerId(stage);
      if (triggerId && random.chance(0.8))
        return ledger.perform({ kind: "erase", triggerId }, () =>
          world.api("DELETE", `/triggers/${triggerId}`),
        );
      const tag = plan.tags.at(-1) ?? SETTINGS_TAGS.retrying;
      return callByFilter(stage, { kind: "eraseMany", tag }, "erase", { tag });
    },

    byFilter() {
      const [kind, verb, json] = random.pick([
        ["replayMany", "replay", { outcome: "failed" }],
        ["replayMany", "replay", { kind: "one-shot" }],
        ["cancelMany", "cancel", { status: "queued" }],
      ]);
      return callByFilter(stage, { kind }, verb, json);
    },
  };
}

export function runClients(stage: Stage) {
  const { plan, world, random } = stage;
  const actions = createActions(stage);
  // A scenario's action counts twice, as few seeds have it.
  const choices = [
    ...plan.actions.map((name) => actions[name]),
    ...stage.parts.flatMap(({ action }) => (action ? [action, action] : [])),
  ];
  const endsAt = world.now() + plan.stormMs;

  async function runClient() {
    for (let done = 0; done < plan.actionsPerClient && world.now() < endsAt; done++) {
      const at = world.now() + random.between(0, (1.6 * plan.stormMs) / plan.actionsPerClient);
      // Triggers are claimed and sent around the full second, so that is where the races are.
      const nearSecond = Math.ceil(at / SECOND) * SECOND + random.between(-160, 20);
      await world.clock.sleep((random.chance(0.5) ? nearSecond : at) - world.now());
      await (done === 0 ? choices[0] : random.pick(choices))();
    }
  }
  // More than fits in one batch write, or in a gate before it moves starts to its log.
  const backlog = plan.features.includes("backlog") && actions.bulk(random.between(60, 110));
  // More than a drainer serves in a few rounds.
  const crowd = plan.features.includes("crowd") && actions.bulk(random.between(400, 550), true);
  return Promise.all([
    backlog,
    crowd,
    world.clock.sleep(plan.stormMs),
    ...Array.from({ length: plan.clients }, runClient),
  ]);
}
