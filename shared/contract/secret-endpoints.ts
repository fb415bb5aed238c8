import * as v from "valibot";
import type { Endpoints } from "./endpoint.ts";
import { Ok } from "./replies.ts";
import {
  CredentialChangesSchema,
  CredentialSchema,
  NewCredentialSchema,
  NewSigningSecretSchema,
  SecretsQuerySchema,
  SigningSecretSchema,
} from "./secrets.ts";
import { NextCursor } from "./trigger-endpoints.ts";

/** What is added to a request as it is sent: credentials and signatures. */
export const SECRET_ENDPOINTS = {
  listCredentials: {
    methods: ["GET"],
    path: "/credentials",
    summary: "List credentials, newest first and without their values",
    access: "admin key",
    query: SecretsQuerySchema,
    reply: v.strictObject({ credentials: v.array(CredentialSchema), nextCursor: NextCursor }),
  },
  putCredential: {
    methods: ["POST"],
    path: "/credentials",
    summary: "Add a credential to requests under a URL prefix, or replace the one that they have",
    access: "admin key",
    body: NewCredentialSchema,
    reply: v.strictObject({ credential: CredentialSchema }),
  },
  updateCredential: {
    methods: ["PATCH"],
    path: "/credentials/{id}",
    summary: "Change some of a credential's headers or fields, and keep the rest",
    access: "admin key",
    body: CredentialChangesSchema,
    reply: v.strictObject({ credential: CredentialSchema }),
  },
  deleteCredential: {
    methods: ["DELETE"],
    path: "/credentials/{id}",
    summary: "Delete a credential",
    access: "admin key",
    reply: Ok,
  },
  listSigningSecrets: {
    methods: ["GET"],
    path: "/signing-secrets",
    summary: "List signing secrets, newest first and without their values",
    access: "admin key",
    query: SecretsQuerySchema,
    reply: v.strictObject({ signingSecrets: v.array(SigningSecretSchema), nextCursor: NextCursor }),
  },
  createSigningSecret: {
    methods: ["POST"],
    path: "/signing-secrets",
    summary: "Sign requests with a tag or under a URL prefix, with a secret that is shown only in this reply",
    access: "admin key",
    body: NewSigningSecretSchema,
    reply: v.strictObject({ signingSecret: SigningSecretSchema, secret: v.string() }),
  },
  deleteSigningSecret: {
    methods: ["DELETE"],
    path: "/signing-secrets/{id}",
    summary: "Delete a signing secret",
    access: "admin key",
    reply: Ok,
  },
} as const satisfies Endpoints;
