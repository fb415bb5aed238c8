import { kindOf } from "../credentials/all-kinds.ts";
import { credentialFor } from "../credentials/choose-credential.ts";
import { sentToOf } from "../model/sent-to.ts";
import type { Definition, DeliveryRecord, ExecutionRecord } from "../model/trigger.ts";
import { readConfig } from "../projects/config.ts";
import type { Services } from "../runtime/services.ts";
import { type Secret, secretsInRequest } from "../sending/request-secrets.ts";
import { readTokenState } from "../store/access-tokens.ts";
import { secretsCache } from "./secrets-cache.ts";

/** No execution keeps what its credential sent, so this goes by the credential and its token as they are now. */
async function secretsOfCredential(
  services: Services,
  projectId: string,
  sent: Definition,
): Promise<Secret[]> {
  const config = await readConfig(services, projectId, []);
  if (!config.head.secretOwners) return [];
  const [found] = await secretsCache(services)(config, [sent]);
  const credential = credentialFor(sent.url, found?.sets ?? []);
  if (!credential) return [];
  const { kind, content } = kindOf(credential.value);
  const { token } = await readTokenState(services, { projectId, revision: credential.revision });
  return kind.secretsSent(content, token);
}

/** What a job's worker got with its request, and may repeat in its progress or its acknowledgement. */
export async function secretsOfJob(
  services: Services,
  { projectId, definition }: DeliveryRecord,
  execution: ExecutionRecord,
): Promise<Secret[]> {
  const sent = { ...definition, ...sentToOf(execution, definition) };
  const added = await secretsOfCredential(services, projectId, sent);
  return [...added, ...secretsInRequest(sent), execution.ackSecret ?? ""];
}
