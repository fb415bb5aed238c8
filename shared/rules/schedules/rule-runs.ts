import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../durations.ts";
import { dayFilterOf, periodsOf } from "./rule-days.ts";
import type { Frequency, Rule } from "./rule-syntax.ts";

/** The rarest day that a rule can name, a fifth weekday in February, can be 40 years away. */
const MOST_DAYS_WITHOUT_RUN = 41 * 366;
const MOST_COUNTED_DAYS = 150 * 366;
const LAST_DAY = Date.UTC(10_000, 0) / DAY_MS;

const UNIT_MS: Partial<Record<Frequency, number>> = {
  SECONDLY: SECOND_MS,
  MINUTELY: MINUTE_MS,
  HOURLY: HOUR_MS,
};

const modulo = (number: number, divisor: number): number => ((number % divisor) + divisor) % divisor;

/** The indexes that BYSETPOS picks from so many, ascending. */
function picked(positions: number[], length: number): number[] {
  const indexes = positions
    .filter((position) => Math.abs(position) <= length)
    .map((position) => (position > 0 ? position - 1 : length + position));
  return [...new Set(indexes)].sort((a, b) => a - b);
}

/** The times of day, ascending, that a day has if it is picked. */
function timesOfDays(rule: Rule, start: number, positions: number[] | undefined): (day: number) => number[] {
  const unitMs = UNIT_MS[rule.FREQ] ?? DAY_MS;
  const fields = [
    { list: rule.BYHOUR, ms: HOUR_MS, size: 24 },
    { list: rule.BYMINUTE, ms: MINUTE_MS, size: 60 },
    { list: rule.BYSECOND, ms: SECOND_MS, size: 60 },
  ];
  // A field that is finer than FREQ adds runs. Any other only leaves some out.
  let offsets = [0];
  for (const { ms, size, list = [modulo(Math.floor(start / ms), size)] } of fields.filter(
    ({ ms }) => ms < unitMs,
  ))
    offsets = offsets.flatMap((offset) => list.map((value) => offset + value * ms));
  if (positions) offsets = picked(positions, offsets.length).map((index) => offsets[index] ?? 0);
  if (unitMs === DAY_MS) return () => offsets;

  const limits = fields.filter(({ ms, list }) => ms >= unitMs && list);
  const stepMs = rule.INTERVAL * unitMs;
  const byFirstStep = new Map<number, number[]>();
  return (day) => {
    const first = modulo(start - modulo(start, unitMs) - day * DAY_MS, stepMs);
    let times = byFirstStep.get(first);
    if (times) return times;
    times = [];
    for (let at = first; at < DAY_MS; at += stepMs) {
      if (!limits.every(({ list, ms, size }) => list?.includes(Math.floor(at / ms) % size))) continue;
      for (const offset of offsets) times.push(at + offset);
    }
    byFirstStep.set(first, times);
    return times;
  };
}

/** How many of the ascending times are below one. */
function countBelow(times: number[], time: number): number {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((times[middle] ?? Infinity) < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * A rule's runs as wall times. It goes straight to the period of the time asked for, and then a day at a time, so
 * the work depends on neither the rule's age nor its frequency. The libraries for this walk from the start.
 */
export function ruleRuns(rule: Rule, start: number) {
  const startDay = Math.floor(start / DAY_MS);
  const { indexOf, firstDayOf } = periodsOf(rule);
  const isPicked = dayFilterOf(rule, startDay);
  const picksAcrossDays = ["WEEKLY", "MONTHLY", "YEARLY"].includes(rule.FREQ) ? rule.BYSETPOS : undefined;
  const timesOn = timesOfDays(rule, start, picksAcrossDays ? undefined : rule.BYSETPOS);
  const stride = UNIT_MS[rule.FREQ] ? 1 : rule.INTERVAL;

  function runDaysIn(first: number, end: number): [day: number, times: number[]][] {
    const days: number[] = [];
    for (let day = first; day < end; day++) if (isPicked(day)) days.push(day);
    if (!picksAcrossDays) return days.map((day) => [day, timesOn(day)]);
    const times = timesOn(first);
    return picked(picksAcrossDays, days.length * times.length).map((index) => [
      days[Math.floor(index / times.length)] ?? first,
      [times[index % times.length] ?? 0],
    ]);
  }

  /** The run that has `skipped` others between `from` and itself. */
  function runFrom(from: number, skipped: number, mostDays: number): number {
    const near = indexOf(Math.floor(from / DAY_MS));
    let left = skipped;
    let daysSeen = 0;
    for (let index = near + modulo(indexOf(startDay) - near, stride); daysSeen < mostDays; index += stride) {
      const [first, end] = [firstDayOf(index), firstDayOf(index + 1)];
      if (!(first < LAST_DAY)) break;
      for (const [day, times] of runDaysIn(first, end)) {
        const past = countBelow(times, from - day * DAY_MS);
        const time = times[past + left];
        if (time !== undefined) return day * DAY_MS + time;
        left -= times.length - past;
      }
      daysSeen += end - first;
    }
    return Infinity;
  }

  return {
    /** The first from a wall time on, or Infinity. It knows nothing of COUNT, UNTIL or EXDATE. */
    firstFrom: (wallTime: number) => runFrom(Math.max(wallTime, start), 0, MOST_DAYS_WITHOUT_RUN),
    /** The wall time after which COUNT allows none. */
    endOfCount: (count: number) => Math.min(runFrom(start, count - 1, MOST_COUNTED_DAYS), LAST_DAY * DAY_MS),
  };
}
