import type { QStashKeys } from "../model/qstash.ts";
import type { Services } from "../runtime/services.ts";
import { changeConfigHead } from "../store/configs.ts";

/** The keys that sign QStash's messages. They are part of the configuration, so signing takes no read of its own. */

const newKey = ({ random }: Services): string => `sig_${random.bytes(24).toString("hex")}`;

/** A project gets them when they are first needed. */
export async function ensureQStashKeys(services: Services, projectId: string): Promise<QStashKeys> {
  const head = await changeConfigHead(services, projectId, ({ qstashKeys }) =>
    qstashKeys ? undefined : { qstashKeys: { current: newKey(services), next: newKey(services) } },
  );
  return head.qstashKeys as QStashKeys;
}

export async function putQStashKeys(
  services: Services,
  projectId: string,
  keys: QStashKeys,
): Promise<QStashKeys> {
  await changeConfigHead(services, projectId, () => ({ qstashKeys: keys }));
  return keys;
}

export async function rotateQStashKeys(services: Services, projectId: string): Promise<QStashKeys> {
  const next = newKey(services);
  const head = await changeConfigHead(services, projectId, ({ qstashKeys: keys }) =>
    keys?.next === next ? undefined : { qstashKeys: { current: keys?.next ?? newKey(services), next } },
  );
  return head.qstashKeys as QStashKeys;
}
