import type { AlertMessage } from "../../contract/alerts.ts";
import type { Target } from "../../sending/target-url.ts";

/** Duecall's own words, and between them `literal` text of its users, which must never be read as markup. */
export type Line = (string | { literal: string })[];

/** What one kind of receiver wants to be sent. */
export interface AlertFormat {
  /** Whether it is the default for a URL. */
  serves(target: Target): boolean;
  bodyOf(lines: Line[], facts: Omit<AlertMessage, "text">): object;
}

/** A text for each line, with literals as inline code. */
export function withBackticks(lines: Line[], escaped = (text: string): string => text): string[] {
  const textOf = (part: Line[number]): string =>
    typeof part === "string" ? part : `\`${escaped(part.literal.replaceAll("`", "'"))}\``;
  return lines.map((line) => line.map(textOf).join(""));
}
