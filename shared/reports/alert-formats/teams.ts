import type { AlertFormat, Line } from "./format.ts";

/** Unlike a `TextBlock`, this is never read as Markdown. */
function blockOf(line: Line): object {
  const inlines = line.map((part) =>
    typeof part === "string"
      ? { type: "TextRun", text: part }
      : { type: "TextRun", text: part.literal, fontType: "Monospace" },
  );
  return { type: "RichTextBlock", inlines };
}

/** An Adaptive Card, which both a workflow's webhook and an older connector take. */
export const teams: AlertFormat = {
  serves: ({ hostname }) => /\.(?:webhook\.office|logic\.azure|api\.powerplatform)\.com$/.test(hostname),
  bodyOf(lines) {
    const content = { type: "AdaptiveCard", version: "1.2", body: lines.map(blockOf) };
    return {
      type: "message",
      attachments: [{ contentType: "application/vnd.microsoft.card.adaptive", content }],
    };
  },
};
