import { type Reserving, reserveGates, type Verdict } from "../limits/reserve-gates.ts";
import { isOutsideHours } from "../model/sending-hours.ts";
import type { Config } from "../projects/config.ts";
import { allFinished, mapConcurrently } from "../runtime/concurrency.ts";
import { moveToHours } from "../triggers/keep-hours.ts";
import type { DueTrigger } from "./executor.ts";
import type { GateKeepers } from "./gate-keepers.ts";
import { joinLines, type Positions } from "./join-lines.ts";

const MOVES_AT_ONCE = 25;

export function reservingFor(keepers: GateKeepers, config: Config): Reserving {
  const sessionOf: Reserving["sessionOf"] = (tag) => keepers.of(config.head.projectId, tag).session;
  return { services: keepers.executor.services, config, sessionOf };
}

/** For newcomers: starts those that every gate lets through, and puts the others in line, or off until their hours. */
export async function passGates(
  keepers: GateKeepers,
  config: Config,
  applicants: DueTrigger[],
): Promise<Positions> {
  const { services } = keepers.executor;
  const now = services.clock.now();
  const closed = new Set(applicants.filter(({ trigger }) => isOutsideHours(config.index, trigger, now)));
  const triggers = applicants.filter((applicant) => !closed.has(applicant));
  const positions: Positions = new Map();
  const start = async (admitted: Verdict<DueTrigger>[]): Promise<void> => {
    for (const id of await keepers.executor.startAttempts(config, admitted)) positions.set(id, null);
  };
  const startOrJoin = async (limited: DueTrigger[]): Promise<void> => {
    const verdicts = await reserveGates(reservingFor(keepers, config), limited);
    const refused = verdicts.flatMap(({ applicant: { trigger, line }, refusedBy }) =>
      refusedBy === undefined ? [] : [{ trigger, line, blockedBy: refusedBy }],
    );
    const [, joined] = await allFinished([
      start(verdicts.filter(({ refusedBy }) => refusedBy === undefined)),
      joinLines(keepers, config, refused),
    ]);
    for (const [id, position] of joined) positions.set(id, position);
  };
  await allFinished([
    mapConcurrently([...closed], MOVES_AT_ONCE, async ({ trigger }) => {
      for (const moved of await moveToHours(services, config, trigger)) keepers.executor.wake(moved);
      positions.set(trigger.id, null);
    }),
    start(
      triggers.filter(({ gates }) => gates.length === 0).map((applicant) => ({ applicant, permits: [] })),
    ),
    startOrJoin(triggers.filter(({ gates }) => gates.length > 0)),
  ]);
  return positions;
}
