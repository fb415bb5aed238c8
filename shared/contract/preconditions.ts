import * as v from "valibot";
import { oneOf, Text } from "../rules/text-schemas.ts";
import { described } from "./fields.ts";

export const Version = described(v.string(), "Every change replaces it. Send it as `If-Match`.");

/** Takes a version as replies have it, or quoted as HTTP has it. */
const Versions = v.pipe(
  Text,
  v.transform((text) => text.replace(/W\/|["\s]/g, "")),
  v.string(),
);

export const IfMatchSchema = v.strictObject({
  "if-match": v.optional(described(Versions, "Gives 412 unless this is still its `version`.")),
});

export const PreconditionsSchema = v.strictObject({
  ...IfMatchSchema.entries,
  "if-none-match": v.optional(described(oneOf(["*"]), "Gives 412 if there is one to replace.")),
});
export type Preconditions = v.InferOutput<typeof PreconditionsSchema>;
