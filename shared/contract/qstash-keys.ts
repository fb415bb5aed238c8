import * as v from "valibot";
import { forAdminKey } from "./endpoint.ts";

const SigningKey = v.pipe(
  v.string(),
  v.trim(),
  v.regex(/^[!-~]{16,256}$/, "must be 16 to 256 characters of ASCII, with no spaces"),
);

export const QStashKeysSchema = v.strictObject({
  current: v.pipe(SigningKey, v.description("`QSTASH_CURRENT_SIGNING_KEY`, which signs.")),
  next: v.pipe(SigningKey, v.description("`QSTASH_NEXT_SIGNING_KEY`, which will after a rotation.")),
});
export type QStashKeys = v.InferOutput<typeof QStashKeysSchema>;

export const QSTASH_KEY_ENDPOINTS = {
  getQStashKeys: forAdminKey("GET", "/qstash-keys", {
    summary: "Read the keys that sign messages of QStash's protocol",
    reply: QStashKeysSchema,
  }),
  putQStashKeys: forAdminKey("PUT", "/qstash-keys", {
    summary: "Replace those keys with a program's own",
    body: QStashKeysSchema,
    reply: QStashKeysSchema,
  }),
};
