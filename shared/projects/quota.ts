import { DAY_MS } from "../rules/durations.ts";
import { ABANDONED_MS } from "../rules/timings/calls.ts";
import { ApiError } from "../runtime/errors.ts";
import type { Services } from "../runtime/services.ts";
import { errorFields } from "../runtime/telemetry.ts";
import { type Charge, closeCharge, type MonthUsage, openCharge, readMonthUsage } from "../store/quotas.ts";
import { LostRace } from "../store/races.ts";

/** An open charge this young belongs to a call that is still running, and may yet be given back. */
const LIKELY_RUNNING_MS = 2000;

/** The newest stay open for a repeat of their call to find. More would add a write unit to every call. */
const MOST_ABANDONED_KEPT = 8;
const MOST_CLOSED_AT_ONCE = 100;

export interface TakenQuota {
  charge: Charge;
  count: number;
  /** What was left once this charge was taken. */
  remaining: number;
  /** The tokens of other calls' charges, to be closed along with this one. */
  abandoned: string[];
}

function abandonedAmong(open: MonthUsage["open"], ownToken: string, now: number): string[] {
  return [...open]
    .filter(([token, { takenAt }]) => token !== ownToken && takenAt < now - ABANDONED_MS)
    .sort(([, a], [, b]) => b.takenAt - a.takenAt)
    .filter(([, { takenAt }], index) => index >= MOST_ABANDONED_KEPT || takenAt < now - DAY_MS)
    .slice(0, MOST_CLOSED_AT_ONCE)
    .map(([token]) => token);
}

export async function quotaRemaining(
  services: Services,
  { projectId, quota }: { projectId: string; quota?: number },
): Promise<number | null> {
  if (quota === undefined) return null;
  return Math.max(0, quota - (await readMonthUsage(services, projectId, services.clock.now())).used);
}

/**
 * Takes quota for `count` triggers, or finds what an earlier try took under the same token. Undefined if too
 * little is left. Throws `LostRace` while racing calls hold quota that they may not need.
 */
export async function takeQuota(
  services: Services,
  charge: Charge,
  count: number,
  quota: number,
): Promise<TakenQuota | undefined> {
  const opened = count > 0 && count <= quota ? await openCharge(services, charge, count, quota) : undefined;
  const { used, open } = opened ?? (await readMonthUsage(services, charge.projectId, charge.at));
  const remaining = Math.max(0, quota - used);
  const taken = open.get(charge.token);
  if (taken || count === 0) {
    const abandoned = abandonedAmong(open, charge.token, services.clock.now());
    return { charge, count: taken?.count ?? 0, remaining, abandoned };
  }

  const recently = services.clock.now() - LIKELY_RUNNING_MS;
  const mayComeBack = [...open.values()].reduce(
    (total, other) => total + (other.takenAt > recently ? other.count : 0),
    0,
  );
  if (count <= remaining + mayComeBack) throw new LostRace();
  return undefined;
}

/** A failure leaves the whole charge standing, which errs on the side of the quota. */
export async function settleQuota(services: Services, taken: TakenQuota, created: number): Promise<void> {
  if (taken.count === 0) return;
  await closeCharge(services, taken.charge, Math.max(0, taken.count - created), taken.abandoned).catch(
    (error) => services.log.warn("Quota charge left open", errorFields(error)),
  );
}

export function quotaExceeded(count: number): ApiError {
  const wanted = count === 1 ? "a new trigger" : `${count} new triggers`;
  return new ApiError("QuotaExceeded", `This month's quota has no room for ${wanted}`);
}
