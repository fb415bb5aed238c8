import { ALERT_FORMAT_NAMES, type AlertFormatName } from "../../model/alert.ts";
import { parseTarget } from "../../sending/target-url.ts";
import { discord } from "./discord.ts";
import type { AlertFormat } from "./format.ts";
import { googleChat } from "./google-chat.ts";
import { json } from "./json.ts";
import { slack } from "./slack.ts";
import { teams } from "./teams.ts";

export const ALERT_FORMATS: Record<AlertFormatName, AlertFormat> = {
  json,
  slack,
  discord,
  teams,
  "google-chat": googleChat,
};

export function formatNameOf({
  url,
  format,
}: {
  url: string;
  format?: AlertFormatName | null;
}): AlertFormatName {
  const target = parseTarget(url.trim());
  return format ?? ALERT_FORMAT_NAMES.find((name) => target && ALERT_FORMATS[name].serves(target)) ?? "json";
}
