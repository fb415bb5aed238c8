import type { AlertMessage } from "../../contract/alerts.ts";
import type { AlertFormat } from "./format.ts";
import { slackText } from "./slack.ts";

export const json: AlertFormat = {
  serves: () => false,
  bodyOf: (lines, facts): AlertMessage => ({ text: slackText(lines), ...facts }),
};
