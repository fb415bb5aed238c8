export const LOCAL_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const DAY = { month: "short", day: "numeric" } as const;
const MINUTE = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
const SECOND = { ...MINUTE, second: "2-digit" } as const;

const STYLES = {
  minute: MINUTE,
  weekday: { weekday: "short", ...DAY, ...SECOND },
  thisYear: { ...DAY, ...SECOND },
  otherYear: { year: "numeric", ...DAY, ...SECOND },
  full: { weekday: "short", year: "numeric", ...DAY, ...SECOND, timeZoneName: "short" },
} satisfies Record<string, Intl.DateTimeFormatOptions>;

/** Making a format costs far more than using it, and a table shows hundreds of times. */
const formats = new Map<string, Intl.DateTimeFormat>();

export function formatTime(at: number, style: keyof typeof STYLES, timeZone: string): string {
  const name = `${style} ${timeZone}`;
  const format = formats.get(name) ?? new Intl.DateTimeFormat(undefined, { ...STYLES[style], timeZone });
  formats.set(name, format);
  return format.format(at);
}

/** The value of a `datetime-local` input, which has no zone of its own. */
export function toInputValue(iso: string, timeZone: string): string {
  const at = new Date(iso);
  if (Number.isNaN(at.getTime())) return "";
  const offsetMs = timeZone === "UTC" ? 0 : at.getTimezoneOffset() * 60_000;
  return new Date(at.getTime() - offsetMs).toISOString().slice(0, 16);
}

export function fromInputValue(value: string, timeZone: string): string | undefined {
  const at = new Date(timeZone === "UTC" ? `${value}Z` : value);
  return Number.isNaN(at.getTime()) ? undefined : at.toISOString();
}

/** What a zone's clocks show at an instant, as a `datetime-local` input has it. Undefined if the browser lacks the zone. */
export function wallTimeIn(at: string, timeZone: string): string | undefined {
  try {
    return new Date(at).toLocaleString("sv-SE", { timeZone }).replace(" ", "T").slice(0, 16);
  } catch {
    return undefined;
  }
}
