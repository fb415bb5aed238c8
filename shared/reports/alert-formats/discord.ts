import { type AlertFormat, withBackticks } from "./format.ts";

const MOST_CHARACTERS = 2000;
const SUPPRESS_EMBEDS = 4;

export const discord: AlertFormat = {
  // Under `/slack`, Discord reads Slack's `text`.
  serves: ({ hostname, path }) => /(?:^|\.)discord(?:app)?\.com$/.test(hostname) && !path.endsWith("/slack"),
  bodyOf(lines) {
    const texts = withBackticks(lines);
    while (texts.join("\n").length > MOST_CHARACTERS) texts.pop();
    return { content: texts.join("\n"), flags: SUPPRESS_EMBEDS, allowed_mentions: { parse: [] } };
  },
};
