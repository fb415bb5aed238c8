/**
 * `PATCH` with any of its fields, and `set` by filter. Each also gives a new path, by which the other checks know
 * the tags, times and body to expect.
 */
import { isDeepStrictEqual } from "node:util";
import { CUSTOM_KEYS, callByFilter, someTriggerId } from "../clients.ts";
import { CALLBACK_PATH, SEND_PATH, type Stage, someDefinition } from "../definitions.ts";
import type { Evidence } from "../evidence.ts";
import type { Definition } from "../ledger.ts";
import { someOf } from "../plan.ts";
import { onWrites, rewriting } from "../planting.ts";
import type { Scenario } from "../scenario.ts";

const asTime = (time) => (typeof time === "number" ? new Date(time).toISOString() : time);

/** Each is what the call says, and what that changes in a definition and in its item. */
function requestChanges({ world, random }: Stage, { path, body, tags, weights }: Definition) {
  const orNull = <T>(value: T) => (random.chance(0.25) ? null : value);
  const ofItem = (json) => ({ json, item: json });
  const newBody = orNull(body);
  return [
    { json: { tags, weights }, definition: { tags, ...(weights && { weights }) } },
    random.chance(0.7)
      ? { json: { body: newBody }, definition: { body: newBody ?? "" } }
      : { json: { bodyBase64: btoa(body) }, definition: { body } },
    ofItem({ method: random.pick(["PUT", "PATCH", "POST"]) }),
    ofItem({ title: orNull(`Title of ${path}`) }),
    ofItem({ timezone: orNull(random.pick(["Europe/Berlin", "Asia/Kolkata"])) }),
    ofItem({ callbackUrl: orNull(world.target.url(CALLBACK_PATH + path)) }),
  ];
}

function scheduleChanges(
  { random }: Stage,
  { item, earliestAt, everySeconds, expiresAt, mayExpire }: Definition,
) {
  const customKey = random.pick([...CUSTOM_KEYS, null]);
  const overlap = random.pick(["skip", "allow", null]);
  const { runMissed } = item;
  return [
    {
      json: { scheduledAt: asTime(item.at), runMissed },
      definition: { earliestAt, everySeconds },
      item: { runMissed },
    },
    { json: { expiresAt: asTime(item.expiresAt) ?? null }, definition: { expiresAt, mayExpire } },
    { json: { customKey }, definition: { customKey: customKey ?? undefined } },
    ...(everySeconds ? [{ json: { overlap }, item: { overlap } }] : []),
  ];
}

function edited(base: Definition, path: string, changes): Definition {
  const definition = Object.assign({}, base, ...changes.map((change) => change.definition), { path });
  const weights = Object.entries(definition.weights ?? {}).filter(([tag]) => definition.tags.includes(tag));
  const item = Object.assign({}, base.item, ...changes.map((change) => change.item));
  return { ...definition, item, weights: Object.fromEntries(weights), original: base.original ?? base };
}

async function editSomething(stage: Stage) {
  const { world, ledger, random, plan } = stage;
  const placement = random.chance(0.75) ? random.pick(ledger.placements.slice(-8)) : undefined;
  const triggerId = placement?.triggerId ?? (random.chance(0.5) ? await someTriggerId(stage) : undefined);
  const path = `${SEND_PATH}/edit-${ledger.partialEdits.size + 1}`;
  const source = someDefinition(stage, path, { isCron: placement?.definition.everySeconds !== undefined });
  const { tags } = source;
  const possible = triggerId
    ? [...requestChanges(stage, source), ...(placement ? scheduleChanges(stage, source) : [])]
    : [{ json: { tags }, definition: { tags } }];
  const changes = someOf(random, possible, triggerId ? 0.3 : 0.6);
  const json = Object.assign({ url: world.target.url(path) }, ...changes.map((change) => change.json));
  const definitions: Definition[] = [];
  ledger.partialEdits.set(path, (base) => {
    definitions.push(edited(base, path, changes));
    return definitions.at(-1);
  });
  if (!triggerId) {
    const filter = random.pick([{ status: "pending,active" }, { tag: random.pick(plan.tags) ?? "quick" }]);
    return callByFilter(stage, { kind: "patchMany", definitions }, "update", { ...filter, set: json });
  }
  return ledger.perform({ kind: "patch", triggerId, definitions, json }, () =>
    world.api("PATCH", `/triggers/${triggerId}`, { json }),
  );
}

function* checkFields({ operations, triggers, sends, time }: Evidence) {
  for (const { kind, json, outcome, definitions, triggerId, reply } of operations) {
    if (kind !== "patch" || !json) continue;
    if (outcome === "accepted" && definitions.length === 0)
      yield `edit lost: ${triggerId} never had ${json.url}`;
    if (outcome === "refused" && definitions.length > 0)
      yield `stored though refused: ${json.url}, after a ${reply.status}`;
  }
  // A cancel that beats a tick stores the instance without a body, only to take its id.
  const isPlaceholder = ({ kind, status, attempts }) =>
    kind === "instance" && status === "cancelled" && attempts === 0;
  for (const trigger of triggers.filter((each) => each.definition.original && !isPlaceholder(each))) {
    const { item, tags, weights, body } = trigger.definition;
    const { method = "POST", title = null, timezone = null } = item;
    for (const [field, value] of Object.entries({
      method,
      title,
      timezone,
      tags,
      weights,
      bodySize: body.length,
    }))
      if (!isDeepStrictEqual(trigger[field], value))
        yield `edit lost: ${trigger.id} has ${field} ${JSON.stringify(trigger[field])}, not ${JSON.stringify(value)}`;
  }
  for (const { method, definition, triggerId, writtenAt } of sends)
    if (method !== (definition.item.method ?? "POST"))
      yield `edit lost: ${triggerId} left as ${method} at ${time(writtenAt)}`;
}

const onEdits = (change) =>
  onWrites((record, caller) => caller === "api" && record.definition, rewriting(change));

export const partialEdits: Scenario = {
  name: "partialEdits",
  chance: 0.2,
  begin: (stage) => ({ action: () => editSomething(stage), check: checkFields }),
  plantedFaults: [
    {
      fault: "a partial edit that drops the title",
      plant: onEdits(({ definition }) => delete definition.title),
      caught: /^edit lost: .* has title/,
    },
    {
      fault: "a partial edit whose new time is not waited for",
      plant: onEdits(({ next }) => next && Object.assign(next, { at: next.at - 2000 })),
      caught: /^sent early/,
    },
  ],
};
