import { type Demand, demandAt, needsOf } from "../model/demand.ts";
import type { Gate } from "../model/gate.ts";
import { openTo } from "../model/kept-room.ts";
import { ranksBehind } from "../model/line.ts";
import { mostRoomOf } from "../model/room.ts";
import type { PendingRecord } from "../model/trigger.ts";
import type { Config } from "../projects/config.ts";
import type { Limits } from "../rules/policy-resolution.ts";
import { groupBy } from "../runtime/collections.ts";
import { mapConcurrently } from "../runtime/concurrency.ts";
import { errorFields } from "../runtime/telemetry.ts";
import { readGates } from "../store/gates.ts";
import { persevere } from "../store/races.ts";
import type { Reservation, Sessions } from "./gate-session.ts";
import { keepRoomFor } from "./keep-room.ts";
import type { Permit } from "./permit.ts";
import { limitsAt } from "./tag-limits.ts";

export const GATES_AT_ONCE = 25;
/** A newcomer that loses this often joins the line instead, where one drainer serves everyone in batches. */
const MOST_NEWCOMER_TRIES = 5;

export interface Applicant {
  trigger: PendingRecord;
  /** The tags whose gates it must pass. */
  gates: string[];
  /** How long its request can be in flight. */
  longestFlightMs: number;
  /** For the first of a line of several gates: how often one has passed it to another. */
  passes?: number;
}

/** An applicant has a permit from each of its gates, or was refused by one and has none. */
export interface Verdict<T extends Applicant = Applicant> {
  applicant: T;
  permits: Permit[];
  refusedBy?: string;
}

export interface Reserving extends Sessions {
  /** For applicants from a gate's line. There may be more of them than it has `room` for. */
  drained?: { tag: string; room: number; admit: Reservation["admit"] };
}

function demandOf({ trigger }: Applicant, tag: string): Demand {
  return demandAt(tag, needsOf(trigger));
}

/**
 * Newcomers let a gate's waiters go first. Those from another gate's line have waited too, and don't; except at a
 * fair gate, where they would pass other groups. Two fair gates must not send a line back and forth, though.
 */
function yieldsAt({ config, drained }: Reserving, tag: string): boolean {
  return (
    !drained ||
    (limitsAt(config, tag).fairBy !== undefined && limitsAt(config, drained.tag).fairBy === undefined)
  );
}

/** Those behind this rank let the gate's waiters go first, or light ones could use up the room for a heavy one for ever. */
function yieldsBehind(gate: Gate | undefined, { windows, fairBy }: Limits): string | undefined {
  return windows.length > 0 && fairBy === undefined ? gate?.backlog?.firstRank : undefined;
}

/**
 * The same for everyone, so that two applicants cannot keep refusing each other. Tags with a policy of their own
 * go first: many share such a gate, and one refusal there saves a write at each of their pattern's gates.
 */
function inSequence({ index }: Config, gates: string[]): string[] {
  return gates.toSorted((a, b) => Number(!index.byTag.get(a)) - Number(!index.byTag.get(b)));
}

/** One read of all gates refuses whoever plainly cannot pass, before anything is reserved for them. */
async function refusePlainly(reserving: Reserving, verdicts: Verdict[]): Promise<void> {
  const { services, config, sessionOf, drained } = reserving;
  const needs = verdicts.flatMap(({ applicant }) => applicant.gates.map((tag) => ({ tag, applicant })));
  const byTag = groupBy(needs, ({ tag }) => tag);
  if (byTag.size < 2) return;
  const tags = [...byTag.keys()].filter((tag) => tag !== drained?.tag);
  const stored = await persevere(services, () => readGates(services, config.head.projectId, tags));
  const gates = new Map(stored.map((gate) => [gate.tag, sessionOf(gate.tag).adopt(gate)]));
  const roomLeft = new Map<string, number>();
  for (const [tag, gate] of gates) {
    const applicants = byTag.get(tag)?.map(({ applicant }) => applicant) ?? [];
    const demands = applicants.map((applicant) => demandOf(applicant, tag));
    const open = openTo(gate, applicants[0]?.trigger);
    const { times } = mostRoomOf(open, limitsAt(config, tag), demands, services.clock.now());
    roomLeft.set(tag, gate.backlog && yieldsAt(reserving, tag) ? 0 : times.length);
  }
  let drainedRoom = drained?.room ?? Infinity;
  for (const verdict of verdicts) {
    const { gates: own, trigger } = verdict.applicant;
    verdict.refusedBy = inSequence(config, own).find(
      (tag) =>
        roomLeft.get(tag) === 0 || ranksBehind(trigger, yieldsBehind(gates.get(tag), limitsAt(config, tag))),
    );
    if (verdict.refusedBy === undefined && drainedRoom-- <= 0) verdict.refusedBy = drained?.tag;
    if (verdict.refusedBy === undefined)
      for (const tag of own) roomLeft.set(tag, (roomLeft.get(tag) ?? Infinity) - 1);
  }
  if (!drained) return;
  const passed = verdicts.filter(({ applicant, refusedBy }) => applicant.passes && refusedBy !== drained.tag);
  await mapConcurrently(passed, GATES_AT_ONCE, (verdict) => {
    const otherGates = verdict.applicant.gates.flatMap((tag) => gates.get(tag) ?? []);
    return keepRoomFor(reserving, drained.tag, verdict, otherGates);
  });
}

async function reserveAt(reserving: Reserving, tag: string, verdicts: Verdict[]): Promise<void> {
  const { services, config, sessionOf, drained } = reserving;
  let tries = 0;
  const admit = (stored: Gate): Gate | undefined => {
    const gate = openTo(stored, verdicts[0]?.applicant.trigger);
    if (drained?.tag === tag) return drained.admit(gate);
    if (gate.backlog && yieldsAt(reserving, tag)) return undefined;
    return !drained && ++tries > MOST_NEWCOMER_TRIES ? undefined : gate;
  };
  const permits = await sessionOf(tag)
    .reserve({
      config,
      limits: limitsAt(config, tag),
      demands: verdicts.map(({ applicant }) => demandOf(applicant, tag)),
      longestFlightMs: Math.max(...verdicts.map(({ applicant }) => applicant.longestFlightMs)),
      admit,
    })
    .catch((error): Permit[] => {
      services.log.warn("Could not reserve; the triggers wait instead", { tag, ...errorFields(error) });
      return [];
    });
  for (const [at, verdict] of verdicts.entries()) {
    const permit = permits[at];
    if (permit) verdict.permits.push(permit);
    else {
      verdict.refusedBy = tag;
      for (const unused of verdict.permits.splice(0)) unused.ended();
    }
  }
}

/** Each applicant, first come first, passes all its gates or none, and never waits while it has a permit. */
export async function reserveGates<T extends Applicant>(
  reserving: Reserving,
  applicants: T[],
): Promise<Verdict<T>[]> {
  const verdicts: Verdict<T>[] = applicants.map((applicant) => ({ applicant, permits: [] }));
  await refusePlainly(reserving, verdicts);
  for (let step = 0; ; step++) {
    const onward = verdicts.filter(
      ({ applicant, refusedBy }) => refusedBy === undefined && step < applicant.gates.length,
    );
    if (onward.length === 0) return verdicts;
    const byTag = groupBy(
      onward,
      ({ applicant }) => inSequence(reserving.config, applicant.gates)[step] ?? "",
    );
    await mapConcurrently([...byTag], GATES_AT_ONCE, ([tag, group]) => reserveAt(reserving, tag, group));
  }
}
