import { withoutExpired } from "../limits/gate.ts";
import { withReceipts } from "../limits/receipts.ts";
import { NO_LIMITS } from "../limits/reserve.ts";
import { mostRoomOf } from "../limits/room.ts";
import type { Config } from "../projects/config.ts";
import { limitsOf } from "../rules/policy-resolution.ts";
import { groupBy } from "../runtime/collections.ts";
import type { Waiter } from "../store/lines.ts";
import type { GateKeeper } from "./gate-keeper.ts";
import type { Front } from "./line-reader.ts";
import type { Run } from "./run.ts";

export interface Sorting {
  passing: Waiter[];
  refusedBy: Map<Waiter, string>;
}

/**
 * Judges a gate's waiters by their other gates, reserving nothing. One who finds a gate full, counting waiters on
 * their way to it, is in neither group: parked there now, it could overtake them.
 */
export async function sortOut(run: Run, keeper: GateKeeper, config: Config, front: Front): Promise<Sorting> {
  const otherTagsOf = ({ line }: Waiter): string[] => line.filter((tag) => tag !== keeper.session.tag);
  const countsByTag = (rows: Waiter[]): Map<string, number> =>
    new Map([...groupBy(rows.flatMap(otherTagsOf), (tag) => tag)].map(([tag, uses]) => [tag, uses.length]));
  const handedOver = [...keeper.handedOver.values()].flat();
  const onTheirWay = countsByTag(handedOver);
  const wanted = countsByTag([...handedOver, ...front.rows]);

  const readings = await front.survey.read(front.rows.flatMap(otherTagsOf));
  const now = run.services.clock.now();
  const roomAt = new Map(
    readings.map(({ stored, receipts }) => {
      const gate = withoutExpired(withReceipts(stored, receipts), now);
      const limits = limitsOf(config.index, gate.tag) ?? NO_LIMITS;
      return [gate.tag, mostRoomOf(gate, limits, wanted.get(gate.tag) ?? 0, now)];
    }),
  );

  const sorting: Sorting = { passing: [], refusedBy: new Map() };
  for (const row of front.rows) {
    const tags = otherTagsOf(row);
    const full = tags.filter((tag) => (roomAt.get(tag) ?? 0) <= (onTheirWay.get(tag) ?? 0));
    if (full[0] === undefined) {
      sorting.passing.push(row);
      for (const tag of tags) onTheirWay.set(tag, (onTheirWay.get(tag) ?? 0) + 1);
    } else if (!full.some((tag) => onTheirWay.has(tag))) {
      sorting.refusedBy.set(row, full[0]);
    }
  }
  return sorting;
}
