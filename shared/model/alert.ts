import { MINUTE_MS } from "../rules/durations.ts";
import { reportedIdOf } from "./callback.ts";
import type { BadEnding } from "./follow-ups.ts";
import type { DeliveryRecord } from "./trigger.ts";

/** What counts as bad news, and how it adds up to an alert. */

export const ALERT_FORMAT_NAMES = ["json", "slack", "discord", "teams", "google-chat"] as const;
export type AlertFormatName = (typeof ALERT_FORMAT_NAMES)[number];

/** Where a project's alerts go. Without a format, the URL's host decides. */
export interface AlertTarget {
  url: string;
  format?: AlertFormatName;
  updatedAt: number;
}

export interface TriggerNews extends BadEnding {
  triggerId: string;
}

export interface HoldNews {
  kind: "hold";
  /** When the hold began, which tells it from the tag's other holds. */
  at: number;
  tag: string;
}

export type BadNews = TriggerNews | HoldNews;

/** With a count of each kind of ending. */
export interface AlertDraft extends Record<BadEnding["kind"], number> {
  firstAt: number;
  heldTags: string[];
  examples: Pick<TriggerNews, "kind" | "triggerId">[];
}

export interface SealedAlert extends AlertDraft {
  since: number;
  until: number;
}

export const NO_BAD_NEWS = {
  deadLetters: 0,
  expired: 0,
  missedRuns: 0,
  skipped: 0,
  failedCallbacks: 0,
  heldTags: [],
  examples: [],
};

const MOST_EXAMPLES = 10;

/** The bad news in a trigger that has just ended, if there is any. */
export function badNewsIn(trigger: DeliveryRecord): Pick<TriggerNews, "kind" | "count"> | undefined {
  const { kind, status, execution, run } = trigger;
  if (kind === "callback") {
    const isAlert = reportedIdOf(trigger) === trigger.projectId;
    return (status === "expired" || execution?.isDeadLetter) && !isAlert
      ? { kind: "failedCallbacks", count: 1 }
      : undefined;
  }
  if (status === "completed" && execution?.isDeadLetter) return { kind: "deadLetters", count: 1 };
  if (trigger.isSkippedUnasked) return { kind: "skipped", count: 1 };
  if (status === "expired") return { kind: "expired", count: 1 };
  return status === "skipped" && run?.missedRuns ? { kind: "missedRuns", count: run.missedRuns } : undefined;
}

/** The first of each kind goes ahead, so that a flood of one kind hides no other. */
function chooseExamples(candidates: AlertDraft["examples"]): AlertDraft["examples"] {
  const distinct = [...new Map(candidates.map((example) => [example.triggerId, example])).values()];
  const firsts = distinct.filter((example) => example === distinct.find(({ kind }) => kind === example.kind));
  return [...new Set([...firsts, ...distinct])].slice(0, MOST_EXAMPLES);
}

export function withBadNews(before: AlertDraft | undefined, news: BadNews[]): AlertDraft | undefined {
  if (news.length === 0) return before;
  const draft: AlertDraft = structuredClone(before ?? { firstAt: Infinity, ...NO_BAD_NEWS });
  for (const one of news.toSorted((a, b) => a.at - b.at)) {
    draft.firstAt = Math.min(draft.firstAt, one.at);
    if (one.kind === "hold") {
      draft.heldTags.push(one.tag);
    } else {
      draft[one.kind] += one.count;
      draft.examples.push({ kind: one.kind, triggerId: one.triggerId });
    }
  }
  return {
    ...draft,
    heldTags: [...new Set(draft.heldTags)].sort(),
    examples: chooseExamples(draft.examples),
  };
}

/** Periods never overlap, so news that is counted late is told in a period after its own. */
export function sealed(draft: AlertDraft, toldUntil: number | undefined, until: number): SealedAlert {
  return { ...draft, since: Math.max(toldUntil ?? 0, Math.min(draft.firstAt, until - MINUTE_MS)), until };
}
