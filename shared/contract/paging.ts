import { refuseField } from "../rules/refusal.ts";

export interface Page {
  limit: number;
  cursor?: string;
}

export function encodeCursor(position: string | undefined): string | null {
  return position === undefined ? null : Buffer.from(position).toString("base64url");
}

export function decodeCursor(
  cursor: string | undefined,
  isPosition: (text: string) => boolean,
): string | undefined {
  if (cursor === undefined) return undefined;
  const position = Buffer.from(cursor, "base64url").toString();
  if (!isPosition(position)) refuseField("cursor", "must be a nextCursor that this list returned");
  return position;
}
