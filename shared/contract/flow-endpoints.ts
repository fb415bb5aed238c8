import * as v from "valibot";
import { Label, Text } from "../rules/text-schemas.ts";
import { forAnyKey } from "./endpoint.ts";
import { described } from "./fields.ts";
import { IfMatchSchema, PreconditionsSchema, Version } from "./preconditions.ts";
import { Ok, Time } from "./replies.ts";

const NewPauseSchema = v.strictObject({
  tag: v.nullish(
    described(Text, "A tag, or a pattern such as `customer:*`. Without one, the whole project."),
  ),
  until: v.nullish(described(Text, "When it ends by itself, as a time such as `now | add 1h`.")),
  note: v.nullish(described(Label, "Why, for whoever finds it.")),
});

const PauseSchema = v.strictObject({
  id: v.string(),
  tag: described(v.nullable(v.string()), "Null if the whole project is paused."),
  until: v.nullable(Time),
  note: v.nullable(v.string()),
  waiting: v.pipe(v.number(), v.integer(), v.description("Triggers that are due, and that it stops.")),
  version: Version,
  createdAt: Time,
});
export type Pause = v.InferOutput<typeof PauseSchema>;

/** Stopping and releasing the flow of requests by hand. */
export const FLOW_ENDPOINTS = {
  listPauses: forAnyKey("GET", "/pauses", {
    summary: "List every pause that lasts, newest first",
    reply: v.strictObject({ pauses: v.array(PauseSchema) }),
  }),
  putPause: forAnyKey("POST", "/pauses", {
    summary: "Pause a tag, a pattern or the project, or replace its pause",
    headers: PreconditionsSchema,
    body: NewPauseSchema,
    reply: v.strictObject({ pause: PauseSchema }),
  }),
  deletePause: forAnyKey("DELETE", "/pauses/{id}", {
    summary: "End a pause",
    headers: IfMatchSchema,
    reply: Ok,
  }),
  releaseHold: forAnyKey("DELETE", "/tags/{tag+}/hold", {
    summary: "Release a tag that a 429 or its breaker holds",
    reply: Ok,
  }),
};
