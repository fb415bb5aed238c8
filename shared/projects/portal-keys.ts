import { createHmac, timingSafeEqual } from "node:crypto";
import { withDashes } from "../runtime/ids.ts";
import type { KeyRecord } from "../store/projects.ts";

/**
 * A portal key is stored nowhere, so their number costs nothing. It spells out its terms, signed with the hash of
 * the key that made it, and so ends with that key.
 */
export interface PortalTerms {
  tag: string;
  mayReplay: boolean;
  expiresAt: number;
}

/** In hex: the project's id, the signature, the maker's id, the expiry, whether it may replay, and the tag. */
const PORTAL_KEY =
  /^ttr_portal_(?<project>[0-9a-f]{32})(?<signature>[0-9a-f]{40})(?<signed>(?<maker>[0-9a-f]{32})(?<expiry>[0-9a-f]{12})(?<replays>[01])(?<tag>(?:[0-9a-f]{2}){1,64}))$/;

const hexOf = (id: string): string => id.replaceAll("-", "");

function signatureOf({ hash }: KeyRecord, signed: string): string {
  return createHmac("sha256", hash).update(signed).digest("hex").slice(0, 40);
}

export function portalKeyOf(
  projectId: string,
  maker: KeyRecord,
  { tag, mayReplay, expiresAt }: PortalTerms,
): string {
  const expiry = expiresAt.toString(16).padStart(12, "0");
  const signed = `${hexOf(maker.id)}${expiry}${Number(mayReplay)}${Buffer.from(tag).toString("hex")}`;
  return `ttr_portal_${hexOf(projectId)}${signatureOf(maker, signed)}${signed}`;
}

export interface ClaimedPortalKey {
  projectId: string;
  terms: PortalTerms;
  /** The terms count for nothing until one of the project's keys passes this. */
  wasMadeBy(key: KeyRecord): boolean;
}

export function readPortalKey(apiKey: string): ClaimedPortalKey | undefined {
  const parts = PORTAL_KEY.exec(apiKey)?.groups;
  if (!parts) return undefined;
  const { project = "", signature = "", signed = "", maker, expiry = "", replays, tag = "" } = parts;
  return {
    projectId: withDashes(project),
    terms: {
      tag: Buffer.from(tag, "hex").toString(),
      mayReplay: replays === "1",
      expiresAt: Number.parseInt(expiry, 16),
    },
    wasMadeBy: (key) =>
      hexOf(key.id) === maker &&
      timingSafeEqual(Buffer.from(signatureOf(key, signed)), Buffer.from(signature)),
  };
}
