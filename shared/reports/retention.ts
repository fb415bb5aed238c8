import { timeOfId } from "../runtime/ids.ts";
import type { Services } from "../runtime/services.ts";
import { retentionMs } from "../store/items.ts";

/** For a list whose period reaches further back than records are kept. With no `since`, it began with the project. */
export function pastRetention(
  services: Services,
  projectId: string,
  since = timeOfId(projectId),
): { keptSince?: string } {
  const keptSince = services.clock.now() - retentionMs(services);
  return since < keptSince ? { keptSince: new Date(keptSince).toISOString() } : {};
}
