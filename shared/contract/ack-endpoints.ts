import * as v from "valibot";
import { OUTCOMES } from "../model/statuses.ts";
import { oneOf } from "../rules/text-schemas.ts";
import { forAnyone } from "./endpoint.ts";
import { described } from "./fields.ts";
import { Ok } from "./replies.ts";
import { MAX_PROGRESS_BYTES } from "./size-limits.ts";

const AckSchema = v.strictObject({
  outcome: oneOf(OUTCOMES),
  body: v.nullish(described(v.string(), "Recorded as the response's body.")),
  retry: v.nullish(described(v.boolean(), "With false, a failure is a dead letter at once.")),
});
export type Ack = v.InferOutput<typeof AckSchema>;

const HeartbeatSchema = v.strictObject({
  progress: v.optional(
    described(v.unknown(), `Any JSON of up to ${MAX_PROGRESS_BYTES} bytes. Without it, the last one stays.`),
  ),
});

/** For the target of a trigger with `ttr-ack-timeout`. The URL that it was sent in `Duecall-Ack-Url` is its key. */
export const ACK_ENDPOINTS = {
  acknowledge: forAnyone("POST", "/ack/{token}", {
    summary: "End the attempt that was sent this URL",
    body: AckSchema,
    reply: Ok,
  }),
  sendHeartbeat: forAnyone("POST", "/ack/{token}/heartbeat", {
    summary: "Start the attempt's timeout again, and store its progress",
    body: v.optional(HeartbeatSchema, {}),
    reply: v.strictObject({
      cancelled: described(v.boolean(), "The trigger was cancelled: the work may stop."),
    }),
  }),
};
