import { refuseField } from "./refusal.ts";
import { isRecurring } from "./timing.ts";

export const OVERLAPS = ["allow", "skip"] as const;
export type Overlap = (typeof OVERLAPS)[number];

/** As it is stored: the default is left out. */
export function checkOverlap(
  overlap: Overlap | null | undefined,
  scheduledAt: string,
  field: string,
): "skip" | undefined {
  if (overlap !== "skip") return undefined;
  if (!isRecurring(scheduledAt))
    refuseField(field, "is only for a cron, and this time is not written as cron(...)");
  return overlap;
}
