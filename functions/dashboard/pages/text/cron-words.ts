import cronstrue from "cronstrue";
import { normaliseCron, parseCron } from "../../../../shared/rules/cron-syntax.ts";

const ZONE_PREFIX = /^(?:CRON_)?TZ\s*=\s*\S+\s+/i;

/** After how many values each of the six fields starts again. Months differ, so no step of days is even. */
const CYCLES = [60, 60, 24, Number.NaN, 12, 7];

/** A step of 45 minutes runs at :00 and :45, which is not "every 45 minutes", so its values are listed. */
function withUnevenStepsListed(cron: string): string {
  const { seconds, minutes, hours, daysOfMonth = [], months, weekdays = [] } = parseCron(cron, "cron");
  const days = [daysOfMonth.map(({ day }) => day), weekdays.map(({ weekday }) => weekday)];
  const values = [seconds, minutes, hours, days[0], months, days[1]];
  const fields = cron.replace("+", "").split(" ");
  return fields
    .map((field, position) => {
      const index = position + CYCLES.length - fields.length;
      const step = Number(/^(?:\*|\d+)\/(\d+)$/.exec(field)?.[1] ?? 1);
      return step === 1 || Number(CYCLES[index]) % step === 0 ? field : [...new Set(values[index])].join(",");
    })
    .join(" ");
}

/** Undefined for what can't be put into words; the next runs are shown beside it in any case. */
export function cronInWords(text: string): string | undefined {
  const cron = normaliseCron(text.replace(ZONE_PREFIX, ""));
  try {
    const options = { use24HourTimeFormat: true, logicalAndDayFields: cron.includes("+") };
    return cronstrue.toString(withUnevenStepsListed(cron), options);
  } catch {
    return undefined;
  }
}
