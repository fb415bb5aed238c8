import type { Command } from "commander";
import type { AlertAnswer } from "../../../shared/contract/alerts.ts";
import { ALERT_FORMAT_NAMES } from "../../../shared/model/alert.ts";
import type { AlertSettings } from "../../client/index.ts";
import { type ApiFlags, apiCommand, connect, examples } from "../connection.ts";
import { Failure } from "../failure.ts";
import { print, printJson } from "../output/terminal.ts";
import { toSecond } from "../output/views.ts";

const inWords = ({ responseStatus, errorMessage }: AlertAnswer): string =>
  errorMessage ?? `HTTP ${responseStatus}`;

function printAlerts(alerts: AlertSettings | null, { json }: ApiFlags): void {
  if (json) return void printJson({ alerts });
  if (!alerts) return void print("The project has no alerts.");
  const { url, format, lastDelivery } = alerts;
  print(`Alerts go to ${url}${format === "json" ? "" : ` as ${format}`}`);
  if (lastDelivery) print(`Last delivery: ${inWords(lastDelivery)} at ${toSecond(lastDelivery.at)}`);
}

async function sendTest(flags: ApiFlags): Promise<void> {
  const answer = await connect(flags).alerts.test();
  const isTaken = Math.floor((answer.responseStatus ?? 0) / 100) === 2;
  if (flags.json) printJson(answer);
  if (!isTaken) throw new Failure("failed", `The test alert failed: ${inWords(answer)}`);
  if (!flags.json) print(`The test alert was delivered: ${inWords(answer)}`);
}

export function addAlertsCommand(program: Command): void {
  const alerts = program
    .command("alerts")
    .description("Be told of dead letters, expiries, missed runs and held tags");

  apiCommand(alerts, "set <alert-url>", "POST to this URL after each minute with bad news")
    .option("--format <format>", `${ALERT_FORMAT_NAMES.join(", ")}; by default that of the URL's host`)
    .addHelpText("after", examples('alerts set "$SLACK_WEBHOOK_URL"'))
    .action(async (url: string, flags: ApiFlags & { format?: string }) =>
      printAlerts(await connect(flags).alerts.put({ url, format: flags.format }), flags),
    );

  apiCommand(alerts, "show", "Show where alerts go").action(async (flags: ApiFlags) =>
    printAlerts(await connect(flags).alerts.get(), flags),
  );

  apiCommand(alerts, "test", "Send an alert now").action(sendTest);

  apiCommand(alerts, "delete", "Stop alerts").action(async (flags: ApiFlags) => {
    await connect(flags).alerts.delete();
    if (flags.json) printJson({ ok: true });
    else printAlerts(null, flags);
  });
}
