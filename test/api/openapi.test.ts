import Ajv2020 from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { beforeAll, expect, test } from "vitest";
import { ackPathOf } from "../support/jobs.ts";
import type { Reply } from "../support/project-client.ts";
import { createWorld, ok, SECOND, type World } from "../support/world.ts";
import { LATER, triggerIn, UNKNOWN_ID } from "./checks.ts";

let world: World;
let document: Reply["body"];
const ajv = addFormats(new Ajv2020({ allErrors: true })).addKeyword("components");

beforeAll(async () => {
  world = await createWorld({ quota: 100 });
  document = await ok(world.withKey(undefined).api("GET", "/openapi.json"));
});

const operations = () =>
  Object.entries(document.paths).flatMap(([path, item]) =>
    Object.entries(item).map(([method, operation]) => ({ name: `${method} ${path}`, ...operation })),
  );

function problemsWith(schema, value) {
  const validate = ajv.compile({ ...schema, components: document.components });
  return validate(value) ? [] : validate.errors;
}

const jsonSchemaOf = (message) => message.content["application/json"].schema;

test("real requests and replies of every operation match the document", async () => {
  const exercised = new Set();
  async function call(name: string, { id = "", query = "", status = 200, ...options } = {}) {
    const [method, path] = name.split(" ");
    const reply = await world.api(method.toUpperCase(), path.replace(/\{.*\}/, id) + query, options);
    expect(reply.status, `${name} ${reply.text}`).toBe(status);
    const { requestBody, responses } = document.paths[path][method];
    const response = responses[status] ?? responses["4XX"];
    if (response.content) expect(problemsWith(jsonSchemaOf(response), reply.body), name).toEqual([]);
    else expect(reply.text).toBe("");
    if (options.json) expect(problemsWith(jsonSchemaOf(requestBody), options.json), name).toEqual([]);
    exercised.add(name);
    return reply.body;
  }

  const ids = {};
  for (const status of ["registered", "skipped", "queued", "retrying", "completed", "expired", "active"]) {
    ids[status] = await triggerIn(world, status, { title: status, customKey: status, body: "text" });
  }
  await triggerIn(world, "running");
  await world.advance(SECOND);

  const headers = { "ttr-url": world.target.url(), "ttr-scheduled-at": LATER };
  for (const method of Object.keys(document.paths["/schedule"]))
    await call(`${method} /schedule`, { headers });
  const item = {
    url: world.target.url(),
    scheduledAt: LATER,
    customKey: "a",
    headers: { a: "b" },
    title: null,
  };
  await call("post /bulk", { json: { items: [item] } });
  await call("post /declare", { json: { scope: "s", items: [{ ...item, customKey: "b" }] } });
  await call("delete /cancel", { headers: { "ttr-custom-key": "a" }, status: 204 });

  expect((await call("get /triggers")).triggers.length).toBeGreaterThan(8);
  const { executions } = await call("get /executions");
  expect(executions).toHaveLength(3);
  const kept = executions.find(({ triggerId }) => triggerId === ids.retrying);
  await call("patch /triggers/{id}", { id: ids.retrying, json: { keepResponse: true } });
  await call("get /executions/{id}/response", { id: kept.id });
  expect((await call("get /tags")).tags).toHaveLength(1);
  await call("get /tags/{tag}", { id: "paused" });
  await call("get /triggers/{id}", { id: ids.active });
  await call("get /triggers/{id}", { id: UNKNOWN_ID, status: 404 });
  await call("get /triggers/{id}/request", { id: ids.completed });
  await call("post /triggers/{id}/replay", { id: ids.completed });
  await call("post /triggers/{id}/cancel", { id: ids.registered });
  world.target.on("/dead", { status: 404 });
  const dead = await world.schedule({ url: "/dead" });
  await world.advance(1000);
  await call("post /triggers/{id}/dismiss", { id: dead.triggerId });
  await call("post /triggers/dismiss", { json: { outcome: "failed", dryRun: true } });
  await call("post /triggers/replay", { json: { status: "skipped", dryRun: true } });
  await call("post /triggers/cancel", { json: { tag: "paused", cursor: null } });
  await call("patch /triggers/{id}", { id: ids.active, json: { overlap: "skip", headers: { a: null } } });
  await call("post /triggers/{id}/pause", { id: ids.active, json: { until: LATER } });
  await call("post /triggers/{id}/backfill", {
    id: ids.active,
    json: { since: "now | add -1m", until: "now" },
  });
  for (const action of ["run", "resume"]) await call(`post /triggers/{id}/${action}`, { id: ids.active });
  await call("post /triggers/update", { json: { status: "retrying", set: { tags: ["a"] } } });
  await call("post /triggers/erase", { json: { status: "expired" } });
  await call("delete /triggers/{id}", { id: ids.skipped });
  await call("get /preview", { query: "?scheduledAt=cron(0+9+*+*+*)" });
  for (const path of ["overview", "project", "openapi.json"]) await call(`get /${path}`);

  const { tagPolicy } = await call("post /tag-policies", { json: { tag: "a", throughput: { "1s": 0.5 } } });
  await call("put /tag-policies/{id}", { id: tagPolicy.id, json: tagPolicy });
  const { key } = await call("post /keys", { json: { name: "ci", role: "standard" } });
  const { signingSecret } = await call("post /signing-secrets", { json: { urlPrefix: world.target.url() } });
  const json = { urlPrefix: world.target.url(), tag: "a", headers: { "X-Key": "b" } };
  const { credential } = await call("post /credentials", { json });
  await call("patch /credentials/{id}", { id: credential.id, json: { headers: { "X-More": "1" } } });
  for (const [path, { id }] of Object.entries({
    "tag-policies": tagPolicy,
    keys: key,
    pauses: (await call("post /pauses", { json: { tag: "a", until: LATER, note: "b" } })).pause,
    credentials: credential,
    "signing-secrets": signingSecret,
  })) {
    await call(`get /${path}`);
    await call(`delete /${path}/{id}`, { id });
  }
  await call("delete /tags/{tag}/hold", { id: "a" });
  await call("put /alerts", { json: { url: world.target.url() } });
  await call("post /alerts/test");
  for (const method of ["get", "delete"]) await call(`${method} /alerts`);
  await call("post /portal-keys", { json: { tag: "a", mayReplay: true } });
  await call("get /portal");
  await call("get /audit");
  world.target.on("/job", { status: 202 });
  await world.bulk([{ url: "/job", ackTimeoutSeconds: 60 }]);
  await world.advance(SECOND);
  const token = ackPathOf(world.target.arrivalsAt("/job")[0]).replace("/ack/", "");
  await call("post /ack/{token}/heartbeat", { id: token, json: { progress: { done: 1 } } });
  await call("post /ack/{token}", { id: token, json: { outcome: "failed", body: "a", retry: false } });
  await call("put /qstash-keys", { json: await call("get /qstash-keys") });

  expect([...exercised].sort()).toEqual(
    operations()
      .map(({ name }) => name)
      .sort(),
  );
});

test("its schemas refuse what the API refuses", () => {
  const bulk = jsonSchemaOf(document.paths["/bulk"].post.requestBody);
  const item = { url: "https://example.com", scheduledAt: "now" };
  for (const wrong of [{ url: undefined }, { tag: "a" }, { method: "TRACE" }, { title: "x".repeat(257) }]) {
    expect(problemsWith(bulk, { items: [{ ...item, ...wrong }] }), JSON.stringify(wrong)).not.toEqual([]);
  }
  expect(problemsWith({ $ref: "#/components/schemas/Trigger" }, { id: "a" })).not.toEqual([]);
});

test("its policy schemas know what is required, whole and in bounds", () => {
  const schema = jsonSchemaOf(document.paths["/tag-policies"].post.requestBody);
  const policy = { tag: "a", maxConcurrent: 1 };
  expect(problemsWith(schema, policy)).toEqual([]);
  for (const wrong of [
    { tag: undefined },
    { maxConcurrent: 1.5 },
    { retryMaxAttempts: 0 },
    { requestTimeoutSeconds: 3601 },
    { retryInitialDelaySeconds: -1 },
    { throughput: { "1w": 1 } },
    { throughput: { "1s": -1 } },
  ]) {
    expect(problemsWith(schema, { ...policy, ...wrong }), JSON.stringify(wrong)).not.toEqual([]);
  }
});

test("no field that has a default is required", () => {
  const required = [];
  JSON.stringify(document, (_, node) => {
    if (Array.isArray(node?.required)) required.push(...node.required.map((name) => node.properties[name]));
    return node;
  });
  expect(required.length).toBeGreaterThan(50);
  expect(required.filter((field) => "default" in field)).toEqual([]);
});

test("operation ids are unique, and each default fits its parameter", () => {
  const ids = operations().map(({ operationId }) => operationId);
  expect(new Set(ids).size).toBe(ids.length);
  const withDefault = operations().flatMap(({ parameters }) =>
    parameters.filter(({ schema }) => schema.default),
  );
  expect(withDefault).toContainEqual(
    expect.objectContaining({ name: "limit", in: "query", required: false }),
  );
  for (const { schema } of withDefault) expect(problemsWith(schema, schema.default)).toEqual([]);
});

test("/schedule lists its required headers", () => {
  const required = document.paths["/schedule"].post.parameters.filter((parameter) => parameter.required);
  expect(required.map(({ name }) => name)).toEqual(["ttr-url", "ttr-scheduled-at"]);
});
