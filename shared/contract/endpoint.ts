import type * as v from "valibot";
import type { Method } from "../rules/trigger-input.ts";

/** A schema that can list its fields. */
export type FieldsSchema = v.GenericSchema & { readonly entries: v.ObjectEntries };

/** One row of the table behind routing, checking a request, and the OpenAPI document. */
export interface Endpoint {
  methods: readonly Method[];
  /** `{id}` is one segment; `{tag+}` is all the rest. */
  path: string;
  summary: string;
  /** Of the roles below `standard`, key-roles.ts says which count as `any key` here. */
  access: "anyone" | "any key" | "admin key";
  /** The `ttr-` headers it takes besides the key. */
  headers?: FieldsSchema;
  /** Without one, any query parameter is refused. */
  query?: FieldsSchema | "ignored";
  /** JSON, or `forwarded`: the body and the other headers are the target's. */
  body?: v.GenericSchema | "forwarded";
  /** @default MAX_BODY_BYTES */
  maxBodyBytes?: number;
  /** TimeTriggers' order for policies: a malformed body is refused even without a valid key. */
  checksBodyBeforeKey?: true;
  /** Without one, success is 204. */
  reply?: v.GenericSchema;
}

/** By operation name. */
export type Endpoints = Readonly<Record<string, Endpoint>>;

type Details = Omit<Endpoint, "methods" | "path" | "access">;
/** Refuses a misspelt detail. */
type Exactly<Given> = Given & Record<Exclude<keyof Given, keyof Details>, never>;

/** A row keeps the exact types of its schemas, since they type its operation. */
function rowsFor<Access extends Endpoint["access"]>(access: Access) {
  return <Given extends Details>(
    methods: Method | readonly Method[],
    path: string,
    details: Exactly<Given>,
  ) => ({
    ...details,
    methods: [methods].flat(),
    path,
    access,
  });
}

export const forAnyone = rowsFor("anyone");
export const forAnyKey = rowsFor("any key");
export const forAdminKey = rowsFor("admin key");
