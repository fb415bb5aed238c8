import type { AlertMessage } from "../contract/alerts.ts";
import type { Trigger } from "../contract/replies.ts";
import type { Line } from "./alert-formats/format.ts";

const MOST_LINES = 5;
const MOST_TAGS = 10;
const MOST_CHARACTERS = 120;

const counted = (count: number, one: string, many: string): string[] =>
  count === 0 ? [] : [`${count.toLocaleString("en-US")} ${count === 1 ? one : many}`];

function literal(text: string): Line[number] {
  const characters = [...text.replace(/\s+/g, " ")];
  return {
    literal: characters.slice(0, MOST_CHARACTERS).join("") + (characters.length > MOST_CHARACTERS ? "…" : ""),
  };
}

function fateOf({ status, outcome, lastError, missedRuns, callback }: Trigger): Line {
  if (callback?.status === "failed")
    return ["has a callback that failed with ", literal(callback.lastError ?? "")];
  if (outcome === "failed") return ["failed with ", literal(lastError ?? "")];
  if (status === "expired") return ["expired"];
  if (status === "skipped") return [missedRuns ? "missed runs" : "was skipped: its time had passed"];
  return [`is now ${outcome ? "sent" : status}`];
}

function lineOf(trigger: Trigger): Line {
  const name = trigger.title ?? trigger.customKey ?? `${trigger.method} ${trigger.url}`;
  return ["• ", literal(name), " ", ...fateOf(trigger), ` (${trigger.id})`];
}

export function testLines(projectName: string): Line[] {
  return [["Duecall project ", literal(projectName), ": this is a test of its alerts"]];
}

/** The alert in a few lines, for a chat channel. */
export function alertLines(projectName: string, alert: Omit<AlertMessage, "text">): Line[] {
  const { since, until, heldTags, examples } = alert;
  const totals = [
    ...counted(alert.deadLetters, "dead letter", "dead letters"),
    ...counted(alert.expired, "expired trigger", "expired triggers"),
    ...counted(alert.missedRuns, "missed run", "missed runs"),
    ...counted(alert.skipped, "skipped trigger", "skipped triggers"),
    ...counted(alert.failedCallbacks, "failed callback", "failed callbacks"),
    ...counted(heldTags.length, "held tag", "held tags"),
  ];
  const isOneDay = since.slice(0, 10) === until.slice(0, 10);
  const [from, to] = [since, until].map((time) => time.slice(isOneDay ? 11 : 0, 19).replace("T", " "));
  const more = heldTags.length > MOST_TAGS ? ` and ${heldTags.length - MOST_TAGS} more` : "";
  const tags = heldTags.slice(0, MOST_TAGS).flatMap((tag) => [", ", literal(tag)]);
  return [
    ["Duecall project ", literal(projectName), `: ${totals.join(", ")} between ${from} and ${to} UTC`],
    ...(heldTags.length > 0 ? [["• Held: ", ...tags.slice(1), more]] : []),
    ...examples.slice(0, MOST_LINES).map(lineOf),
  ];
}
