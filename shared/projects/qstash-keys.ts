import type { QStashKeys } from "../model/qstash.ts";
import type { Services } from "../runtime/services.ts";
import { readConfigHead, saveConfigHead } from "../store/configs.ts";
import { retryRaces } from "../store/races.ts";

/** The keys that sign QStash's messages. They are part of the configuration, so signing takes no read of its own. */

const newKey = ({ random }: Services): string => `sig_${random.bytes(24).toString("hex")}`;

function changeKeys(
  services: Services,
  projectId: string,
  change: (current: QStashKeys | undefined) => QStashKeys,
): Promise<QStashKeys> {
  return retryRaces(services, async () => {
    const head = await readConfigHead(services, projectId);
    const qstashKeys = change(head.qstashKeys);
    if (qstashKeys !== head.qstashKeys) await saveConfigHead(services, { ...head, qstashKeys });
    return qstashKeys;
  });
}

/** A project gets them when they are first needed. */
export function ensureQStashKeys(services: Services, projectId: string): Promise<QStashKeys> {
  return changeKeys(
    services,
    projectId,
    (keys) => keys ?? { current: newKey(services), next: newKey(services) },
  );
}

export function putQStashKeys(services: Services, projectId: string, keys: QStashKeys): Promise<QStashKeys> {
  return changeKeys(services, projectId, () => keys);
}

export function rotateQStashKeys(services: Services, projectId: string): Promise<QStashKeys> {
  const next = newKey(services);
  return changeKeys(services, projectId, (keys) =>
    keys?.next === next ? keys : { current: keys?.next ?? newKey(services), next },
  );
}
