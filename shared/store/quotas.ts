import { STORAGE_FORMAT } from "../migrations/steps/apply-steps.ts";
import { DAY_MS } from "../rules/durations.ts";
import type { Services } from "../runtime/services.ts";
import { readItem, type TableKey, ttlAt, updateItem } from "./items.ts";
import { unlessRaceLost } from "./races.ts";

/** Quota taken for triggers that are about to be created. Its token makes taking and settling safe to repeat. */
export interface Charge {
  projectId: string;
  /** Any time in the UTC month to charge. */
  at: number;
  token: string;
}

export interface MonthUsage {
  used: number;
  /** Charges not yet settled, by token. They are part of `used`. */
  open: Map<string, { count: number; takenAt: number }>;
}

const OPEN = "open:";

function keyOf(projectId: string, at: number): TableKey {
  return { pk: `Q#${projectId}`, sk: new Date(at).toISOString().slice(0, 7) };
}

function usageFrom(item: object = {}): MonthUsage {
  const open = Object.entries(item).filter(([name]) => name.startsWith(OPEN));
  return {
    used: "used" in item ? Number(item.used) : 0,
    open: new Map(open.map(([name, charge]) => [name.slice(OPEN.length), charge])),
  };
}

export async function readMonthUsage(services: Services, projectId: string, at: number): Promise<MonthUsage> {
  return usageFrom(await readItem(services, keyOf(projectId, at)));
}

const IS_NOT_TAKEN_YET = "attribute_not_exists(#charge)";
const HAS_ROOM = "(attribute_not_exists(used) OR used <= :mostUsed)";

/** Undefined if the charge is already open or does not fit. `count` must not exceed `quota`. */
export async function openCharge(
  services: Services,
  charge: Charge,
  count: number,
  quota: number,
): Promise<MonthUsage | undefined> {
  const opening = updateItem(services, keyOf(charge.projectId, charge.at), {
    expression: "SET #charge = :charge, #format = :format, #ttl = :ttl ADD used :count",
    condition: `${IS_NOT_TAKEN_YET} AND ${HAS_ROOM}`,
    aliases: { "#charge": OPEN + charge.token },
    values: {
      charge: { count, takenAt: services.clock.now() },
      count,
      mostUsed: quota - count,
      format: STORAGE_FORMAT,
      ttl: ttlAt(charge.at + 62 * DAY_MS),
    },
    returns: "ALL_NEW",
  });
  const item = await unlessRaceLost(opening);
  return item && usageFrom(item);
}

/** Gives back what was not needed, and closes the `abandoned` charges with no refund. Does nothing if the charge is no longer open. */
export async function closeCharge(
  services: Services,
  charge: Charge,
  unused: number,
  abandoned: string[],
): Promise<void> {
  const others = abandoned.map((token, at) => [`#other${at}`, OPEN + token]);
  const aliases = { "#charge": OPEN + charge.token, ...Object.fromEntries(others) };
  const expression = `REMOVE ${Object.keys(aliases).join(", ")} ADD used :refund`;
  const update = {
    expression,
    condition: "attribute_exists(#charge)",
    aliases,
    values: { refund: 0 - unused },
  };
  await unlessRaceLost(updateItem(services, keyOf(charge.projectId, charge.at), update));
}
