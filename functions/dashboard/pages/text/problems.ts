import { DuecallError } from "../../../../shared/client/errors.ts";
import { CREDENTIAL_KIND_LIST, CREDENTIAL_TYPES } from "../../../../shared/rules/credential-kinds.ts";
import {
  byField,
  FIELD_LIST,
  type FieldName as TriggerFieldName,
} from "../../../../shared/rules/trigger-fields.ts";
import { ApiError } from "../../../../shared/runtime/errors.ts";

export const KEY_REFUSED =
  "That API key is not valid here. It may be mistyped, revoked or for another deployment.";

/** What the forms call each of the API's fields. */
export const FIELD_LABELS = {
  ...byField<Record<TriggerFieldName, string>>(FIELD_LIST, ({ label }) => label),
  headers: "Headers",
  body: "Body",
  scheduledAt: "The time",
  tag: "Tag",
  note: "Note",
  name: "Name",
  status: "Status",
  outcome: "Outcome",
  kind: "Kind",
  since: "From",
  until: "To",
  failedSince: "Failed",
  failedUntil: "Failed by",
  sort: "Order",
  shift: "Move by",
  origin: "Origin",
  throughput: "Throughput",
  maxConcurrent: "Requests in flight at once",
  requestTimeoutSeconds: "Timeout (seconds)",
  retryStrategy: "Retry strategy",
  retryInitialDelaySeconds: "First delay (seconds)",
  retryMaxDelaySeconds: "Longest delay (seconds)",
  retryMaxAttempts: "Attempts in all",
  retryDelaysSeconds: "Retry delays",
  on410: "Disable the tag on a 410",
  hours: "Hours",
  weightFrom: "Real weight from",
  retryJitter: "Jitter",
  retryOn: "Retry on",
  on429: "On a 429",
  breakerFailures: "Hold after failures in a row",
  breakerProbeSeconds: "Probe every (seconds)",
  fairBy: "Take turns by",
  ordered: "One at a time, in order",
  urlPrefix: "URL prefix",
  secret: "Existing secret",
};

const LABELS = new Map([
  ...CREDENTIAL_KIND_LIST.flatMap(([, { fields = {} }]) =>
    Object.entries(fields).map(([name, { label }]) => [name, label] as const),
  ),
  ...Object.entries(FIELD_LABELS),
]);

export type FieldName = keyof typeof FIELD_LABELS;

/** A field may stand inside `set`, or inside a type of credential. */
const NAME = `(?:(?:set|${CREDENTIAL_TYPES.filter((type) => type !== "headers").join("|")})\\.)?(\\w+)`;

/** A user's own text is quoted, and is matched whole so that it stays as it is. */
const QUOTED_OR_NAME = new RegExp(String.raw`"(?:[^"\\]|\\.)*"|\b${NAME}`, "g");

/** What the API says to a program, and the page to a person. */
const REWORDINGS: [api: RegExp, page: string][] = [
  [/use set\.url$/, 'choose "Their whole URL"'],
  [/, or null$/, ", or empty the field"],
  [/\. To remove the stored one, add "body": null$/, ""],
  [/ later than until$/, " later than To"],
  [/^sort can be due only for pending triggers.*/, "Only pending triggers can be listed by due time"],
  [/^Send at least one filter.*/, "Set at least one filter"],
  [/^Send exactly one of urlPrefix and tag$/, "Give a URL prefix or a tag"],
  [/^since and until enclose/, "From and To enclose"],
  [/^until must be in the future$/, "The pause must end in the future"],
];

/** An error in the dashboard's words, and the field that it is about. */
export function problemIn(error: Error): { field?: string; text: string } {
  if (error instanceof DuecallError) {
    if (error.tag === "Network") return { text: "Duecall did not answer. Check your connection." };
    if (error.tag === "Unauthorized") return { text: KEY_REFUSED };
  } else if (!(error instanceof ApiError)) return { text: error.message };

  const [, name = ""] = new RegExp(`^${NAME}`).exec(error.field ?? "") ?? [];
  const reworded = REWORDINGS.reduce((message, [api, page]) => message.replace(api, page), error.message);
  // A name such as `url` is also a plain word, so it counts only as the sentence's subject.
  const text = reworded.replace(QUOTED_OR_NAME, (match, word: string | undefined, at: number) =>
    word && (/[A-Z\d]/.test(word) || (at === 0 && word === name)) ? (LABELS.get(word) ?? match) : match,
  );
  return { field: LABELS.has(name) ? name : undefined, text };
}
