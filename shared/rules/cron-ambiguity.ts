import { quote } from "./refusal.ts";

// Forms that schedulers read differently. New crons may not use them; stored ones keep Duecall's reading.

const FROM_0 = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"];
const FROM_1 = ["", ...FROM_0.slice(0, -1)];

/** Not the count after `#`, nor a step. */
const WEEKDAY_NUMBER = /(?<![#/\d])\d+/g;

interface Meaning {
  label: string;
  day: string;
  weekday: string;
}

/** Why a valid, normalised cron could mean two things, and how to write each. Undefined if it can't. */
export function ambiguityOf(cron: string): string | undefined {
  const { reason, meanings = [] } = readingsOf(cron) ?? {};
  const ways = meanings.map((meaning) => `cron(${rewritten(cron, meaning)}) ${meaning.label}`);
  return reason && `has an ambiguous cron ${quote(cron)}: ${reason}. Write ${ways.join(", or ")}`;
}

/** A stored cron in a form that is accepted, with the same runs. */
export function unambiguousCron(cron: string): string {
  const own = readingsOf(cron)?.meanings[0];
  return own ? rewritten(cron, own) : cron;
}

/** Duecall's own meaning comes first. */
function readingsOf(cron: string): { reason: string; meanings: Meaning[] } | undefined {
  const parts = cron.split(" ");
  const [day = "", , weekday = ""] = parts.slice(-3);

  if (parts.length === 6 && day === "?" && weekday.match(WEEKDAY_NUMBER)) {
    const meanings = [{ label: "if 1 is Monday, as in crontab", day, weekday: byName(weekday, FROM_0) }];
    if (weekday.match(WEEKDAY_NUMBER)?.every((number) => Number(number) > 0)) {
      meanings.push({ label: "if 1 is Sunday, as in Quartz", day, weekday: byName(weekday, FROM_1) });
    }
    return { reason: "schedulers that use ? number the weekdays differently", meanings };
  }

  const areBothSet = [day, weekday].every((field) => field !== "*" && field !== "?");
  if (areBothSet && !weekday.startsWith("+") && [day, weekday].some((field) => field.startsWith("*/"))) {
    const either = { day: day.replace(/^\*/, "1-31"), weekday: weekday.replace(/^\*/, "0-7") };
    return {
      reason: "after */ in a day field, some schedulers need both day fields to match and others either",
      meanings: [
        { label: "for days that match either", ...either },
        { label: "for days that match both, as in crontab", day, weekday: `+${weekday}` },
      ],
    };
  }
  return undefined;
}

function rewritten(cron: string, { day, weekday }: Meaning): string {
  return cron.split(" ").with(-3, day).with(-1, weekday).join(" ");
}

function byName(weekdays: string, names: string[]): string {
  const spelt = weekdays.split(",").map((item) => {
    // Names can't say that a range ends on the Sunday it began with, or that a step stops at Saturday.
    const [, from, to = 7, step = 1] = /^(\d+)(?=\/|-0*7)(?:-(\d+))?(?:\/(\d+))?$/.exec(item) ?? [];
    const isWholeWeek = Number(from) === 0 && Number(to) === 7;
    if (from === undefined || !(isWholeWeek || item.includes("/"))) {
      return item.replace(WEEKDAY_NUMBER, (number) => names[Number(number)] ?? number);
    }
    const days = names.slice(Number(from), Number(to) + 1).filter((_, index) => index % Number(step) === 0);
    return [...new Set(days)].join(",");
  });
  return spelt.join(",");
}
