import { type AlertFormat, withBackticks } from "./format.ts";

/** Chat has no escapes and no switch for previews. A space of no width breaks up `<users/all>` and links. */
const inert = (text: string): string => text.replace(/<|:(?=\/\/)/g, "$&\u200b");

/** Chat refuses a message with any field that it doesn't know. */
export const googleChat: AlertFormat = {
  serves: ({ hostname }) => hostname === "chat.googleapis.com",
  bodyOf: (lines) => ({ text: withBackticks(lines, inert).join("\n") }),
};
