import type { Endpoint } from "./endpoint.ts";
import { KEY_ROLES, type Key } from "./replies.ts";

type Role = Key["role"];

/** An endpoint stays closed to `schedule-only` keys until it is named here. */
const SCHEDULING = ["/schedule", "/bulk", "/cancel", "/preview", "/triggers/{id}"];

/** By all of the endpoint's methods, not the call's: `GET /schedule` stores a trigger. */
function onlyReads({ methods }: Endpoint): boolean {
  return methods.every((method) => method === "GET");
}

function isForScheduling(endpoint: Endpoint): boolean {
  return SCHEDULING.includes(endpoint.path) && (!endpoint.path.includes("{") || onlyReads(endpoint));
}

export function mayCall(role: Role, endpoint: Endpoint): boolean {
  if (role === "admin") return true;
  const byRole = {
    standard: true,
    "read-only": onlyReads(endpoint),
    "schedule-only": isForScheduling(endpoint),
  };
  return endpoint.access !== "admin key" && byRole[role];
}

/** An endpoint stays closed to portal keys until it is named here, and confined in the API's `portal-operations.ts`. */
const PORTAL_READS = ["/portal", "/triggers", "/triggers/{id}", "/executions", "/tags/{tag+}"];
const PORTAL_REPLAYS = ["/triggers/{id}/replay", "/triggers/replay"];

export function portalMayCall({ mayReplay }: { mayReplay: boolean }, endpoint: Endpoint): boolean {
  const { path } = endpoint;
  return onlyReads(endpoint) ? PORTAL_READS.includes(path) : mayReplay && PORTAL_REPLAYS.includes(path);
}

/** A dry run changes nothing, so any key that reads may make one. */
export function mayDryRun(role: Role, { body }: Endpoint): boolean {
  const takesDryRun = typeof body === "object" && "entries" in body && "dryRun" in (body.entries as object);
  return takesDryRun && role !== "schedule-only";
}

/** Such as `a standard or admin key`. */
export function keyNeededFor(endpoint: Endpoint): string {
  const roles = KEY_ROLES.filter((role) => mayCall(role, endpoint));
  return roles.length === 1 ? "an admin key" : `a ${roles.slice(0, -1).join(", ")} or admin key`;
}
