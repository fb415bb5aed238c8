import { capOf, type Limits } from "../rules/policy-resolution.ts";
import { AHEAD_MS, STALE_VIEW_MS } from "../rules/timings/gates.ts";
import { sum } from "../runtime/collections.ts";
import { type Demand, ONE_REQUEST } from "./demand.ts";
import { type Chunk, countOf, type Gate, latestStartOf, type Start, slotsTakenAt } from "./gate.ts";
import { holdOpening, holdUnder } from "./hold.ts";
import { BLOCKED_REASONS, type BlockedReason, type Opening } from "./opening.ts";

/**
 * When a gate has room, and why it has none, as pure functions. Number a tag's starts from 1, reservations last.
 * With N so far and a limit of L, a request of weight W may leave once start N - L + W is a whole window old.
 */

/** Requests that began while the tag had no limits, and that the gate has not counted for good. */
export interface Ungated {
  starts: Start[];
  inFlight: number;
  /** When the first of those in flight is over even if its executor has died. */
  until: number;
  mayEndUnheard: boolean;
}

export interface GateView {
  gate: Gate;
  ungated: Ungated;
  /** By window length: the part of the start log that begins where that window began when it was read. */
  history: ReadonlyMap<number, Chunk>;
  /** Under `ordered`: from when the first demand is next. */
  inOrderAt?: number;
}

/** The stretch of time in which room is looked for. */
export interface Outlook {
  now: number;
  until: number;
}

export interface Room {
  /** When each of the next requests may leave, within the outlook. */
  times: number[];
  /** When the one after them may, and why not within the outlook. */
  next: Opening & { reason?: BlockedReason };
}

interface Timeline {
  /** How many starts come before `entries`, and are only in the log. */
  logged: number;
  entries: { at: number; count: number; isCertain: boolean }[];
  total: number;
}

export const NO_UNGATED: Ungated = { starts: [], inFlight: 0, until: Infinity, mayEndUnheard: false };
const LONG_AGO: Opening = { at: -Infinity, isCertain: true };
const NEVER: Opening = { at: Infinity, isCertain: true };

function timelineOf({ gate, ungated }: GateView): Timeline {
  const counted = [...gate.sealed.flatMap(({ starts }) => starts), ...gate.recent];
  const unsealed = (at: number): number => Math.max(at, gate.sealedThrough);
  const entries = [
    ...counted.map(([at, count]) => ({ at, count, isCertain: true })),
    ...ungated.starts.map(([at, count]) => ({ at: unsealed(at), count, isCertain: true })),
    ...gate.accounts.map((account) => ({
      at: unsealed(latestStartOf(account)),
      count: account.unsent,
      isCertain: false,
    })),
  ].sort((a, b) => a.at - b.at);
  const logged = gate.total - countOf(counted);
  return { logged, entries, total: logged + sum(entries.map(({ count }) => count)) };
}

/** How many of the first starts have certainly left the window. */
export function floorOf({ gate, history }: GateView, lengthMs: number, now: number): number {
  const page = history.get(lengthMs);
  const leftByLog = page ? page.totalBefore + countOf(page.starts.filter(([at]) => at <= now - lengthMs)) : 0;
  const leftBySealing = gate.sealedThrough <= now - lengthMs ? gate.total - countOf(gate.recent) : 0;
  return Math.max(gate.floors[lengthMs] ?? 0, leftByLog, leftBySealing);
}

function startNumber(
  ordinal: number,
  timeline: Timeline,
  page: Chunk | undefined,
  lengthMs: number,
  until: number,
): Opening {
  if (ordinal > timeline.logged) {
    let seen = timeline.logged;
    for (const entry of timeline.entries) {
      seen += entry.count;
      if (seen >= ordinal) return entry;
    }
    return NEVER;
  }
  let seen = page?.totalBefore ?? 0;
  for (const [at, count] of page?.starts ?? []) {
    seen += count;
    if (seen >= ordinal) return { at, isCertain: true };
  }
  // It lies past what was read: no room now, and worth another look when the page has left the window.
  return { at: Math.max(page?.starts.at(-1)?.[0] ?? 0, until + 1 - lengthMs), isCertain: true };
}

function windowOpenings(
  view: GateView,
  limits: Limits,
  outlook: Outlook,
): (ahead: number, weight: number) => Opening[] {
  const timeline = timelineOf(view);
  const windows = limits.windows.map((window) => ({
    ...window,
    floor: floorOf(view, window.lengthMs, outlook.now),
  }));
  return (ahead, weight) =>
    windows.map(({ lengthMs, limit, floor }) => {
      // One that has become too heavy for its window needs all of it.
      const needed = ahead + Math.min(weight, Math.max(1, limit));
      if (needed > limit) return NEVER;
      const ordinal = timeline.total + needed - limit;
      if (ordinal <= floor) return LONG_AGO;
      const { at, isCertain } = startNumber(
        ordinal,
        timeline,
        view.history.get(lengthMs),
        lengthMs,
        outlook.until,
      );
      return { at: at + lengthMs, isCertain };
    });
}

function slotOpening({ gate, ungated }: GateView, cap: number, ahead: number, outlook: Outlook): Opening {
  const beyond = outlook.until + 1;
  if (cap === Infinity || slotsTakenAt(gate) + ungated.inFlight + ahead < cap) return LONG_AGO;
  if (gate.unheardUntil || (ungated.inFlight > 0 && ungated.mayEndUnheard))
    return { at: Math.max(outlook.now + STALE_VIEW_MS, beyond), isCertain: true };
  return {
    at: Math.max(Math.min(ungated.until, ...gate.accounts.map(({ until }) => until)), beyond),
    isCertain: false,
  };
}

function roomInOrder(view: GateView, limits: Limits, demands: Demand[], outlook: Outlook): Room {
  const { now, until } = outlook;
  const inWindows = windowOpenings(view, limits, outlook);
  const hold = holdUnder(view.gate, limits);
  const times: number[] = [];
  for (let weightAhead = 0; ; ) {
    const { weight } = demands[times.length] ?? ONE_REQUEST;
    const slot = slotOpening(view, capOf(limits) ?? Infinity, times.length, outlook);
    const byReason: Record<BlockedReason, Opening[]> = {
      pause: [{ at: limits.pausedUntil ?? 0, isCertain: true }],
      hold: hold ? [times.length === 0 ? holdOpening(hold, now) : NEVER] : [],
      order: limits.isOrdered ? [slot, { at: view.inOrderAt ?? 0, isCertain: true }] : [],
      throughput: inWindows(weightAhead, weight),
      concurrency: [slot],
    };
    const openings = Object.values(byReason).flat();
    const at = Math.max(now, ...openings.map((opening) => opening.at));
    const isBlocking = (opening: Opening): boolean => opening.at > until;
    if (at > until || times.length === demands.length) {
      const isCertain = at === Infinity || openings.filter(isBlocking).every((opening) => opening.isCertain);
      const reason = BLOCKED_REASONS.find((name) => byReason[name].some(isBlocking));
      return { times, next: { at, isCertain, reason } };
    }
    times.push(at);
    weightAhead += weight;
  }
}

/** A hold lets only one request go, and that must not be one that is away. */
function keptAt({ kept, hold }: Gate, now: number): Gate["kept"] {
  return kept && kept.until > now && !hold ? kept : undefined;
}

/** Takes the demands in order, up to the first that does not fit. Every reason to wait is decided here. */
export function roomOf(view: GateView, limits: Limits, demands: Demand[], outlook: Outlook): Room {
  const kept = keptAt(view.gate, outlook.now);
  if (!kept) return roomInOrder(view, limits, demands, outlook);
  const { times, next } = roomInOrder(view, limits, [kept, ...demands], outlook);
  const freedAt = Math.max(kept.until, outlook.until + 1);
  return {
    times: times.slice(1),
    next:
      next.at > freedAt || !next.isCertain
        ? { ...next, at: Math.min(next.at, freedAt), isCertain: true }
        : next,
  };
}

/** The window lengths for which `roomOf` needs a newer page of the log. None, unless a limit may be near. */
export function windowsToRead(view: GateView, limits: Limits, demands: Demand[], outlook: Outlook): number[] {
  const { now, until } = outlook;
  const { logged, total } = timelineOf(view);
  const wanted = sum(demands.map(({ weight }) => weight)) + (keptAt(view.gate, now)?.weight ?? 0);
  const needsPage = ({ lengthMs, limit }: Limits["windows"][number]): boolean => {
    const lastNeeded = Math.min(logged, total + Math.min(wanted, limit) - limit);
    if (total - limit + 1 > logged || lastNeeded <= floorOf(view, lengthMs, now)) return false;
    const page = view.history.get(lengthMs);
    if (!page) return true;
    const reachesFarEnough = (page.starts.at(-1)?.[0] ?? 0) + lengthMs > until;
    return !reachesFarEnough && page.totalBefore + countOf(page.starts) < lastNeeded;
  };
  return [...new Set(limits.windows.filter(needsPage).map(({ lengthMs }) => lengthMs))];
}

/** Starts and reservations within the window. Needs a page of the log that was read at `now`. */
export function usedIn(view: GateView, lengthMs: number, now: number): number {
  const { logged, entries } = timelineOf(view);
  const inGate = sum(entries.filter(({ at }) => at > now - lengthMs).map(({ count }) => count));
  return inGate + Math.max(0, logged - floorOf(view, lengthMs, now));
}

/** At least as much as there really is, judged without reading anything else. */
export function mostRoomOf(gate: Gate, limits: Limits, demands: Demand[], now: number): Room {
  const view = { gate, ungated: NO_UNGATED, history: new Map() };
  const { logged } = timelineOf(view);
  const floors = Object.fromEntries(limits.windows.map(({ lengthMs }) => [lengthMs, logged]));
  return roomOf({ ...view, gate: { ...gate, floors } }, limits, demands, { now, until: now + AHEAD_MS });
}
