/** Walks every route. A new one fails here until it has a row. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { ROUTES } from "../../functions/qstash/routes.ts";
import { deleteProject } from "../../shared/projects/delete-project.ts";
import { tracesOf } from "../support/table-traces.ts";
import { ok, SECOND } from "../support/world.ts";
import { qstashClient, qstashWorld, urlOf } from "./support.ts";

const SECRET_URL = urlOf("/hook?token=s3cr3t");
const endpoints = [{ url: SECRET_URL }];
const [ALL, PUBLISHERS, READERS, CHANGERS] = [
  ["schedule-only", "read-only", "standard", "admin"],
  ["schedule-only", "standard", "admin"],
  ["read-only", "standard", "admin"],
  ["standard", "admin"],
];

const ROWS: Record<string, [roles: string[], action?: string, json?: object]> = {
  "POST /publish/{destination}": [PUBLISHERS],
  "POST /enqueue/{name}/{destination}": [PUBLISHERS],
  "POST /batch": [PUBLISHERS, undefined, [{ destination: SECRET_URL }]],
  "GET /messages/{name}": [ALL],
  "DELETE /messages/{name}": [PUBLISHERS],
  "DELETE /messages": [CHANGERS, "triggers.cancel"],
  "POST /messages/{name}/retry": [CHANGERS, "trigger.run"],
  "POST /queues": [CHANGERS, "queue.set", { queueName: "it", parallelism: 2 }],
  "GET /queues": [READERS],
  "GET /queues/{name}": [READERS],
  "DELETE /queues/{name}": [CHANGERS, "queue.delete"],
  "POST /queues/{name}/pause": [CHANGERS, "queue.set"],
  "POST /queues/{name}/resume": [CHANGERS, "queue.set"],
  "POST /topics/{name}/endpoints": [CHANGERS, "url-group.set", { endpoints }],
  "DELETE /topics/{name}/endpoints": [CHANGERS, "url-group.delete", { endpoints }],
  "GET /topics": [READERS],
  "GET /topics/{name}": [READERS],
  "DELETE /topics/{name}": [CHANGERS, "url-group.delete"],
  "GET /schedules": [READERS],
  "GET /schedules/{name}": [ALL],
  "DELETE /schedules/{name}": [PUBLISHERS, "schedule.delete"],
  "PATCH /schedules/{name}/pause": [CHANGERS, "schedule.pause"],
  "PATCH /schedules/{name}/resume": [CHANGERS, "schedule.resume"],
  "POST /schedules/{name}/pause": [CHANGERS, "schedule.pause"],
  "POST /schedules/{name}/resume": [CHANGERS, "schedule.resume"],
  "POST /schedules/{destination}": [PUBLISHERS, "schedule.set"],
  "GET /flowControl": [READERS],
  "GET /flowControl/{name+}": [READERS],
  "POST /flowControl/{name+}/pause": [CHANGERS, "flow-key.update"],
  "POST /flowControl/{name+}/resume": [CHANGERS, "flow-key.update"],
  "POST /flowControl/{name+}/pin": [CHANGERS, "flow-key.update"],
  "POST /flowControl/{name+}/unpin": [CHANGERS, "flow-key.update"],
  "POST /flowControl/{name+}/resetRate": [CHANGERS, "flow-key.reset"],
  "GET /globalParallelism": [READERS],
  "GET /dlq": [READERS],
  "GET /dlq/{name}": [READERS],
  "DELETE /dlq": [CHANGERS, "triggers.dismiss"],
  "DELETE /dlq/{name}": [CHANGERS, "trigger.dismiss"],
  "POST /dlq/retry": [CHANGERS, "triggers.replay"],
  "POST /dlq/retry/{name}": [CHANGERS, "trigger.replay"],
  "GET /events": [READERS],
  "GET /logs": [READERS],
  "GET /keys": [["admin"]],
  "POST /keys/rotate": [["admin"], "qstash-keys.rotate"],
};

/** One of everything, named `it`. */
async function furnished() {
  const made = await qstashWorld({ sweeper: "off", strict: false });
  const { world, q } = made;
  world.target.on("/down", { status: 500 });
  await ok(q.call("POST", "/queues", { json: { queueName: "it", parallelism: 3 } }));
  await ok(q.call("POST", "/topics/it/endpoints", { json: { endpoints } }));
  await ok(q.post("/schedules", SECRET_URL, { Cron: "0 0 1 1 *", "Schedule-Id": "it" }));
  const options = {
    Delay: "1d",
    "Flow-Control-Key": "it",
    "Flow-Control-Value": "rate=1",
    "Deduplication-Id": "it",
  };
  const names = { messages: await q.publish(SECRET_URL, options, "s3cr3t".repeat(1000)), dlq: "" };
  await q.publish("/down", { Retries: "0" });
  await world.advance(SECOND);
  names.dlq = (await q.get("/dlq")).messages[0].dlqId;

  function requestOf(signature: string) {
    const [method, template] = signature.split(" ");
    const name = names[template.split("/")[1]] ?? "it";
    const path = template
      .replace(/\{name\+?\}/, name)
      .replace("{destination}", SECRET_URL)
      .replace(/\/pin$/, "$&?rate=2");
    const headers = signature === "POST /schedules/{destination}" ? { "Upstash-Cron": "0 0 1 1 *" } : {};
    return [method, path, { headers, json: ROWS[signature][2] }] as const;
  }
  return { ...made, requestOf };
}

test("every route has a row", () => expect(Object.keys(ROWS).sort()).toEqual(Object.keys(ROUTES).sort()));

test("each is closed to unknown keys, portal keys and the wrong roles", async () => {
  const { world, withRole, requestOf } = await furnished();
  const portal = await ok(
    world.api("POST", "/portal-keys", { json: { tag: "qstash/queue/it", mayReplay: true } }),
  );
  const clients = {
    unknown: qstashClient(world.withKey("ttr_none")),
    portal: qstashClient(world.withKey(portal.apiKey)),
  };
  for (const role of ALL) clients[role] = await withRole(role);
  for (const [signature, [roles]] of Object.entries(ROWS)) {
    for (const [role, client] of Object.entries(clients)) {
      const { status } = await client.call(...requestOf(signature));
      if (roles.includes(role)) expect([200, 201, 404], `${role} ${signature}`).toContain(status);
      else expect(status, `${role} ${signature}`).toBe(role === "unknown" ? 401 : 403);
    }
  }
  expect((await clients.portal.call("GET", "/none")).status).toBe(403);
});

test.each(Object.entries(ROWS).filter(([signature]) => !signature.startsWith("GET")))(
  "%s makes its entry in the audit log before any change, with no secret",
  async (signature, [, action]) => {
    const { world, q, requestOf } = await furnished();
    const entries = async () => (await ok(world.api("GET", "/audit"))).entries;
    const before = await entries();
    world.calls.length = 0;
    await ok(q.call(...requestOf(signature)));
    const write = world.calls.find(
      (call) => call.function === "qstash" && /Put|Write|Delete|Update/.test(call.operation),
    );
    expect(JSON.stringify(write.input).includes('"AU#')).toBe(action !== undefined);
    const added = (await entries()).slice(0, -before.length);
    expect(added.map((entry) => [entry.action, entry.unconfirmed])).toEqual(
      action ? [[action, undefined]] : [],
    );
    expect(JSON.stringify(added)).not.toMatch(/s3cr3t|sig_/);
  },
);

test("deleting the project removes all that the adaptor stored", async () => {
  const { world } = await furnished();
  await world.run(deleteProject(world.services, world.projectId));
  expect(tracesOf(world, ["s3cr3t", "sig_", "qstash"])).toEqual([]);
  expect(world.items().filter(({ pk }) => pk.startsWith("Q"))).toEqual([]);
});

test.each([
  ["/publish", { "Workflow-RunId": "1" }, "Upstash-Workflow-RunId"],
  ["/publish", { Region: "eu" }, "Upstash-Region"],
  ["/publish", { Cron: "* * * * *" }, "Upstash-Cron"],
  ["/publish", { Method: "TRACE" }, "Upstash-Method"],
  ["/publish", { Delay: "soon" }, "Upstash-Delay"],
  ["/publish", { Timeout: "2h" }, "Upstash-Timeout"],
  ["/publish", { "Retry-Delay": "process.exit()" }, "Upstash-Retry-Delay"],
  ["/publish", { "Retry-Delay": "sqrt(1 - retried)" }, "Upstash-Retry-Delay"],
  ["/publish", { "Flow-Control-Value": "rate=1" }, "Upstash-Flow-Control-Key"],
  ["/publish", { Callback: "nowhere" }, "Upstash-Callback"],
  ["/schedules", {}, "Upstash-Cron"],
  ["/schedules", { Cron: "61 * * * *" }, "Upstash-Cron"],
  ["/schedules", { Cron: "* * * * *", "Not-Before": "1" }, "Upstash-Not-Before"],
  ["/schedules", { Cron: "* * * * *", "Schedule-Id": "a b" }, "Upstash-Schedule-Id"],
])("%s with %j is refused, naming %s, and stores nothing", async (path, options, name) => {
  const { world, q } = await qstashWorld();
  const before = world.items();
  expect(await q.post(path, "/a", options)).toMatchObject({
    status: 400,
    body: { error: expect.stringContaining(name) },
  });
  expect(world.items()).toEqual(before);
});

test("malformed input gets QStash's form of error, and never a 5xx", async () => {
  const { q, requestOf } = await furnished();
  const odd = fc.oneof(
    fc.constantFrom(
      "",
      " ",
      "0",
      "-1",
      "1e99",
      "9".repeat(30),
      "1.5s",
      "true",
      "%",
      "__proto__",
      "*",
      "rate=0",
      "period=1s",
    ),
    fc.constantFrom(
      "rate=1,period=99d",
      "0 0 31 2 *",
      "CRON_TZ=No * * * * *",
      "http://",
      "x".repeat(3000),
      "é",
      ",",
      "it",
    ),
    fc.string(),
  );
  const option = fc.constantFrom(
    ..."Method Delay Not-Before Timeout Retries Retry-Delay Deduplication-Id Content-Based-Deduplication".split(
      " ",
    ),
    ..."Flow-Control-Key Flow-Control-Value Label Callback Redact-Fields Header-Forward Forward- Cron Queue-Name".split(
      " ",
    ),
  );
  const parameter = fc.constantFrom(
    ..."count cursor fromDate state dlqIds messageIds queueName rate period".split(" "),
  );
  const field = fc.constantFrom(
    ..."endpoints url name queueName parallelism messageIds dlqIds destination headers queue".split(" "),
  );
  const object = fc.dictionary(field, fc.oneof(odd, fc.jsonValue({ maxDepth: 2 })));
  const json = fc.oneof(object, fc.array(object), fc.record({ endpoints: fc.array(object) }), fc.jsonValue());
  const withDestination = Object.keys(ROWS).filter((signature) => signature.includes("destination"));
  const input = fc.record({
    signature: fc.oneof(fc.constantFrom(...Object.keys(ROWS)), fc.constantFrom(...withDestination)),
    name: fc.option(odd, { freq: 2 }),
    options: fc.array(fc.tuple(option, odd), { maxLength: 2 }),
    query: fc.array(fc.tuple(parameter, odd), { maxLength: 1 }),
    body: fc.oneof(
      fc.constant(""),
      odd,
      json.map((value) => JSON.stringify(value)),
    ),
  });
  const check = fc.asyncProperty(input, async ({ signature, name, options, query, body }) => {
    const [method, usual, { headers }] = requestOf(signature);
    const path = name === null ? usual : usual.replace("/it", () => `/${name.replace(/[?|{}]/g, "")}`);
    const reply = await q.call(
      method,
      `${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams(query)}`,
      {
        headers: {
          ...headers,
          ...Object.fromEntries(options.map(([each, value]) => [`Upstash-${each}`, value])),
        },
        body,
      },
    );
    expect(reply.status, reply.text).toBeLessThan(500);
    if (reply.status >= 400) expect(reply.body).toEqual({ error: expect.any(String) });
  });
  await fc.assert(check, { seed: 1, numRuns: 1200, endOnFailure: true });
});
