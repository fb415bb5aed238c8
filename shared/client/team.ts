import type { InferOutput } from "valibot";
import type { AuditEntry, AuditQuerySchema } from "../contract/audit.ts";
import type { NewPortalKey, Portal, PortalKey } from "../contract/portal.ts";
import { Endpoints } from "./transport.ts";
import type { CallOptions, Given, Listing, ListOptions } from "./types.ts";

export type AuditFilter = Given<InferOutput<typeof AuditQuerySchema>, "limit" | "cursor">;

export class Audit extends Endpoints {
  /** Who changed what, newest first. Needs an admin key. */
  list(filter: AuditFilter = {}, options?: ListOptions): Listing<AuditEntry> {
    return this.transport.list("/audit", "entries", { ...filter }, options);
  }
}

export class PortalKeys extends Endpoints {
  /** A key and a page with which a customer reads the triggers of one tag. */
  create(terms: NewPortalKey, options?: CallOptions): Promise<PortalKey> {
    return this.transport.call("POST", "/portal-keys", { ...options, json: terms });
  }

  /** What this client's key may do, if it is a portal key. */
  async current(options?: CallOptions): Promise<Portal | null> {
    return this.transport.one("portal", "GET", "/portal", options);
  }
}
