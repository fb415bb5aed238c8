import { type AlertFormat, type Line, withBackticks } from "./format.ts";

/** Slack reads `<`, `>` and `&` as markup anywhere, and nothing else between backticks. */
export function slackText(lines: Line[]): string {
  const escaped = (text: string): string =>
    text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return withBackticks(lines, escaped).join("\n");
}

export const slack: AlertFormat = {
  serves: ({ hostname }) => /^hooks\.slack(?:-gov)?\.com$/.test(hostname),
  // A preview would have Slack call the trigger's URL.
  bodyOf: (lines) => ({ text: slackText(lines), unfurl_links: false, unfurl_media: false }),
};
