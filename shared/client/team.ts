import type { AuditAction, AuditEntry } from "../contract/audit.ts";
import type { NewPortalKey, Portal, PortalKey } from "../contract/portal.ts";
import { Endpoints } from "./transport.ts";
import type { CallOptions, Listing, ListOptions, Time } from "./types.ts";

export interface AuditFilter {
  since?: Time | undefined;
  until?: Time | undefined;
  action?: AuditAction | undefined;
  keyId?: string | undefined;
  /** Exactly this one, such as a policy's tag. */
  subject?: string | undefined;
}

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
    return (await this.transport.call<{ portal: Portal | null }>("GET", "/portal", options)).portal;
  }
}
