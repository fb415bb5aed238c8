import * as v from "valibot";
import type { Endpoints } from "./endpoint.ts";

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
  getQStashKeys: {
    methods: ["GET"],
    path: "/qstash-keys",
    summary: "Read the keys that sign messages of QStash's protocol",
    access: "admin key",
    reply: QStashKeysSchema,
  },
  putQStashKeys: {
    methods: ["PUT"],
    path: "/qstash-keys",
    summary: "Replace those keys with a program's own",
    access: "admin key",
    body: QStashKeysSchema,
    reply: QStashKeysSchema,
  },
} as const satisfies Endpoints;
