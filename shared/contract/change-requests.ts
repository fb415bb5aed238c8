import * as v from "valibot";
import { oneOf, Text } from "../rules/text-schemas.ts";
import { METHODS } from "../rules/trigger-input.ts";
import { described, HeaderChanges } from "./fields.ts";
import { ByFilterRequestSchema, ItemSchema } from "./requests.ts";

const Headers = described(
  HeaderChanges,
  "Merged into the stored ones, in any letter case. A null value removes one.",
);
const { triggerId: _triggerId, url, scheduledAt, ...optionalFields } = ItemSchema.entries;

/** A field that is left out stays as it is, and null removes an optional one. */
export const PatchRequestSchema = v.strictObject({
  ...optionalFields,
  url: v.optional(url),
  scheduledAt: v.optional(scheduledAt),
  method: v.optional(oneOf(METHODS)),
  headers: v.nullish(Headers),
});

export const UpdateRequestSchema = v.strictObject({
  ...ByFilterRequestSchema.entries,
  set: v.nullish(
    v.strictObject({
      origin: v.optional(described(Text, "Replaces each URL's scheme, host and port. Needs an admin key.")),
      url: v.optional(url),
      headers: v.optional(Headers),
      tags: v.optional(described(v.array(v.string()), "Replaces each trigger's tags.")),
    }),
  ),
  shift: v.nullish(
    described(Text, "Moves pending triggers, such as by `1h` or `-2d`. Not together with `set`."),
  ),
});

export const PauseRecurringRequestSchema = v.optional(
  v.strictObject({ until: v.nullish(described(Text, "When it resumes by itself, such as `now | add 2h`.")) }),
  {},
);

export const BackfillRequestSchema = v.strictObject({
  since: described(Text, "The start of a past period, in the trigger's zone unless it has an offset."),
  until: described(Text, "Its end. Both are included."),
  dryRun: v.nullish(described(v.boolean(), "Only counts the runs.")),
});
