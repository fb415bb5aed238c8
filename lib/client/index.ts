export type { SecretListOptions } from "../../shared/client/credentials.ts";
export { Duecall } from "../../shared/client/duecall.ts";
export { DuecallError, type DuecallErrorTag } from "../../shared/client/errors.ts";
export type { AuditFilter } from "../../shared/client/team.ts";
export type * from "../../shared/client/types.ts";
export type { AlertAnswer, AlertMessage, AlertSettings, NewAlerts } from "../../shared/contract/alerts.ts";
export type { AuditAction, AuditEntry } from "../../shared/contract/audit.ts";
export type { Pause } from "../../shared/contract/flow-endpoints.ts";
export type { NewPortalKey, Portal, PortalKey } from "../../shared/contract/portal.ts";
export type { QStashKeys } from "../../shared/contract/qstash-keys.ts";
export type {
  DeclareReply,
  Execution,
  KeptResponse,
  Key,
  Overview,
  ProjectReply,
  ScheduleReply,
  StoredRequest,
  TagPolicy,
  TagStatus,
  Trigger,
} from "../../shared/contract/replies.ts";
export type {
  Credential,
  CredentialChanges,
  NewCredential,
  NewSigningSecret,
  SigningSecret,
} from "../../shared/contract/secrets.ts";
