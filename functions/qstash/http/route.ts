import type { CallAudit } from "../../../shared/audit/call-audit.ts";
import type { Key } from "../../../shared/contract/replies.ts";
import type { IncomingRequest } from "../../../shared/http/incoming-request.ts";
import type { Caller } from "../../../shared/projects/callers.ts";
import type { Services } from "../../../shared/runtime/services.ts";
import type { TargetGuard } from "../../../shared/sending/target-guard.ts";
import type { Query } from "./query.ts";

export interface Call {
  services: Services;
  guard: TargetGuard;
  caller: Caller;
  projectId: string;
  apiKey: string;
  callerIp: string;
  /** Only an admin key reads bodies, header values and whole URLs. */
  isAdmin: boolean;
  audit: CallAudit;
  request: IncomingRequest;
  query: Query;
  /** The path's `{name}` or `{name+}`, decoded. */
  name: string;
  /** The path's `{destination}`, as it was written. */
  destination: string;
  /** Work on many messages stops by then, so that the call still gets a reply. */
  stopAt: number;
}

/** The roles that may make each kind of call, as in Duecall's own API. */
export const ROLES_BY_ACCESS = {
  lookUp: ["schedule-only", "read-only", "standard", "admin"],
  publish: ["schedule-only", "standard", "admin"],
  read: ["read-only", "standard", "admin"],
  change: ["standard", "admin"],
  admin: ["admin"],
} satisfies Record<string, Key["role"][]>;

export interface Route {
  access: keyof typeof ROLES_BY_ACCESS;
  /** The query parameters that it takes. Those of a call with a destination belong to that. */
  parameters?: string[];
  answer(call: Call): Promise<unknown>;
}

/** By method and path below `/v2`, such as `GET /queues/{name}`. The first that matches answers. */
export type Routes = Record<string, Route>;

/** A reply whose status is not 200. */
export class Reply {
  readonly status: number;
  readonly json: unknown;

  constructor(status: number, json: unknown) {
    this.status = status;
    this.json = json;
  }
}
