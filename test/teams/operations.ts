/**
 * What each operation of the contract means to the audit log and to a portal key. A new endpoint fails the tests in
 * this folder until it has a row here.
 */
import { API_ENDPOINTS } from "../../shared/contract/api-endpoints.ts";
import type { Endpoint } from "../../shared/contract/endpoint.ts";
import { SCHEDULE_ENDPOINTS } from "../../shared/contract/schedule-endpoints.ts";
import { TARGET_ORIGIN } from "../support/scripted-target.ts";
import { createWorld, ok, SECOND } from "../support/world.ts";

export const ENDPOINTS: Record<string, Endpoint> = { ...SCHEDULE_ENDPOINTS, ...API_ENDPOINTS };

/** Every secret and every part of a request in these tests has it. */
export const SECRET = "s3cr3t";
const SECRET_URL = `${TARGET_ORIGIN}/hook?token=${SECRET}`;
const REQUEST = { url: SECRET_URL, headers: { authorization: SECRET }, body: SECRET, title: SECRET };

/** A project with one of everything, all under the tag `a`. */
export async function furnishedWorld() {
  const world = await createWorld({ sweeper: "off", strict: false });
  const made = async (path, json) => ok(world.api("POST", path, { json }));
  world.target.on("/down", { status: 500 });
  const policy = await world.putPolicy({ tag: "held", breakerFailures: 1 });
  const [pending, dead, cron, pausedCron] = await world.bulk([
    { ...REQUEST, at: "now | add 1d", tags: ["a"], customKey: SECRET },
    { url: "/down", keepResponse: true, tags: ["a", "held"] },
    { ...REQUEST, at: "cron(0 0 1 1 *)", tags: ["a"] },
    { ...REQUEST, at: "cron(0 0 1 1 *)", tags: ["a"] },
  ]);
  await made(`/triggers/${pausedCron.triggerId}/pause`, {});
  await ok(world.api("PUT", "/alerts", { json: { url: SECRET_URL } }));
  const ids = {
    policy: policy.id,
    pending: pending.triggerId,
    dead: dead.triggerId,
    cron: cron.triggerId,
    pausedCron: pausedCron.triggerId,
    pause: (await made("/pauses", { tag: "paused" })).pause.id,
    key: (await made("/keys", { name: "other" })).key.id,
    credential: (await made("/credentials", { urlPrefix: "https://example.com", headers: { a: SECRET } }))
      .credential.id,
    signingSecret: (await made("/signing-secrets", { tag: "signed" })).signingSecret.id,
  };
  await world.advance(3 * SECOND);
  const [execution] = await world.executions({ triggerId: dead.triggerId });
  return { world, ids: { ...ids, execution: execution.id } };
}

export type Ids = Awaited<ReturnType<typeof furnishedWorld>>["ids"];

interface Row {
  /** The action of its entry, or why it makes none. */
  audit: string | { none: "reads" | "by the million" };
  portal: "refused" | "reads" | "replays" | "needs no key";
  /** What stands for the path's variable. */
  on?: keyof Ids | "a" | "held";
  json?: object;
}

const READS = { audit: { none: "reads" }, portal: "refused" } as const;
const PORTAL_READS = { ...READS, portal: "reads" } as const;
const SCHEDULES = { audit: { none: "by the million" }, portal: "refused" } as const;
const changes = (audit: string, on?: Row["on"], json?: object): Row => ({
  audit,
  portal: "refused",
  on,
  json,
});

export const OPERATIONS: Record<string, Row> = {
  getQStashKeys: READS,
  putQStashKeys: changes("qstash-keys.set", undefined, { current: SECRET.repeat(3), next: SECRET.repeat(4) }),
  schedule: SCHEDULES,
  cancel: SCHEDULES,
  bulk: SCHEDULES,
  declare: changes("triggers.declare", undefined, {
    scope: "jobs",
    items: [{ ...REQUEST, customKey: `new ${SECRET}`, scheduledAt: "2030-01-01" }],
  }),
  listTriggers: PORTAL_READS,
  getTrigger: { ...PORTAL_READS, on: "pending" },
  getStoredRequest: { ...READS, on: "pending" },
  listExecutions: PORTAL_READS,
  getResponse: { ...READS, on: "execution" },
  preview: READS,
  getOverview: READS,
  patchTrigger: changes("trigger.update", "pending", {
    ...REQUEST,
    body: `${SECRET}2`,
    callbackUrl: SECRET_URL,
  }),
  replayTrigger: { ...changes("trigger.replay", "dead"), portal: "replays" },
  dismissTrigger: changes("trigger.dismiss", "dead"),
  dismissByFilter: changes("triggers.dismiss", undefined, { tag: "a" }),
  cancelTrigger: changes("trigger.cancel", "pending"),
  runTrigger: changes("trigger.run", "cron"),
  backfillTrigger: changes("trigger.backfill", "cron", { since: "now | add -2y", until: "now | add -23h" }),
  pauseTrigger: changes("trigger.pause", "cron"),
  resumeTrigger: changes("trigger.resume", "pausedCron"),
  eraseTrigger: changes("trigger.erase", "pending"),
  replayByFilter: { ...changes("triggers.replay", undefined, { tag: "a" }), portal: "replays" },
  cancelByFilter: changes("triggers.cancel", undefined, { customKey: SECRET }),
  updateByFilter: changes("triggers.update", undefined, {
    customKey: SECRET,
    set: { headers: { a: SECRET } },
  }),
  eraseByFilter: changes("triggers.erase", undefined, { customKey: SECRET }),
  getProject: READS,
  listPolicies: READS,
  putPolicy: changes("policy.create", undefined, { tag: "new", maxConcurrent: 1 }),
  updatePolicy: changes("policy.update", "policy", { maxConcurrent: 2 }),
  deletePolicy: changes("policy.delete", "policy"),
  listWaitingTags: READS,
  getTagStatus: { ...PORTAL_READS, on: "a" },
  listKeys: READS,
  createKey: changes("key.create", undefined, { name: "new" }),
  revokeKey: changes("key.revoke", "key"),
  listPauses: READS,
  putPause: changes("pause.create", undefined, { tag: "a" }),
  deletePause: changes("pause.delete", "pause"),
  releaseHold: changes("hold.release", "held"),
  listCredentials: READS,
  putCredential: changes("credential.set", undefined, {
    urlPrefix: "https://example.org",
    headers: { a: SECRET },
  }),
  updateCredential: changes("credential.update", "credential", { headers: { b: SECRET } }),
  deleteCredential: changes("credential.delete", "credential"),
  listSigningSecrets: READS,
  createSigningSecret: changes("signing-secret.create", undefined, { urlPrefix: "https://example.org" }),
  deleteSigningSecret: changes("signing-secret.delete", "signingSecret"),
  getAlerts: READS,
  putAlerts: changes("alerts.set", undefined, { url: `${SECRET_URL}2` }),
  testAlerts: changes("alerts.test"),
  deleteAlerts: changes("alerts.delete"),
  listAuditEntries: READS,
  createPortalKey: changes("portal-key.create", undefined, { tag: "a" }),
  getPortal: PORTAL_READS,
  acknowledge: { ...SCHEDULES, portal: "needs no key" },
  sendHeartbeat: { ...SCHEDULES, portal: "needs no key" },
  getOpenApi: { ...READS, portal: "needs no key" },
};

export function callOperation(client, name: string, ids: Ids, headers = {}) {
  const { on = "a", json } = OPERATIONS[name];
  const { methods, path } = ENDPOINTS[name];
  return client.api(methods[0], path.replace(/\{.*?\}/, ids[on] ?? on), { json, headers });
}
