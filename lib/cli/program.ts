import { Command, CommanderError } from "commander";
import { requireFromPackage } from "../build/package-root.ts";
import { addAlertsCommand } from "./commands/alerts.ts";
import {
  addCancelCommand,
  addDismissCommand,
  addEraseCommand,
  addReplayCommand,
} from "./commands/cancel-and-replay.ts";
import { addKeyCommand } from "./commands/credentials.ts";
import { addCronCommand, addRunCommand } from "./commands/cron-and-run.ts";
import { addDevCommand } from "./commands/dev.ts";
import { addDoctorCommand } from "./commands/doctor.ts";
import { addEditCommand } from "./commands/edit.ts";
import { addApplyCommand, addImportCommand } from "./commands/files.ts";
import { addPauseCommands } from "./commands/pauses.ts";
import { addPolicyCommand } from "./commands/policy.ts";
import { addProjectCommand } from "./commands/project.ts";
import { addQStashKeysCommand } from "./commands/qstash-keys.ts";
import { addPreviewCommand, addScheduleCommand } from "./commands/schedule.ts";
import { addCredentialCommand, addSigningSecretCommand } from "./commands/secrets.ts";
import { addStatusCommands } from "./commands/status.ts";
import { addAuditCommand, addPortalKeyCommand } from "./commands/team.ts";
import { EXIT_CODES, toFailure } from "./failure.ts";
import { colored, note } from "./output/terminal.ts";

const COMMAND_GROUPS = {
  "Triggers:": [
    addScheduleCommand,
    addEditCommand,
    addRunCommand,
    addCronCommand,
    addCancelCommand,
    addReplayCommand,
    addDismissCommand,
    addEraseCommand,
    addPreviewCommand,
  ],
  "Stopping and releasing:": [addPauseCommands],
  "Status:": [addStatusCommands, addAuditCommand],
  "Files:": [addApplyCommand, addImportCommand],
  "Settings:": [
    addPolicyCommand,
    addAlertsCommand,
    addQStashKeysCommand,
    addKeyCommand,
    addPortalKeyCommand,
    addCredentialCommand,
    addSigningSecretCommand,
  ],
  "Running Duecall:": [addDevCommand, addProjectCommand, addDoctorCommand],
};

const CLOSING_HELP = `
Commands find the API through DUECALL_URL and DUECALL_API_KEY. To try it here: duecall dev

Exit codes: 0 done, 1 failed, 2 bad input, 3 not allowed, 4 not found, 5 wrong state,
6 quota used up, 7 unreachable or unavailable, 130 interrupted.`;

function createProgram(): Command {
  const program = new Command("duecall")
    .description("Send an HTTP request later: once or on a cron, under rate limits, with retries.")
    .version(requireFromPackage("duecall/package.json").version)
    .showHelpAfterError("(--help lists the options)")
    .addHelpText("after", CLOSING_HELP)
    .exitOverride();
  for (const [heading, addCommands] of Object.entries(COMMAND_GROUPS)) {
    program.commandsGroup(heading);
    for (const addCommand of addCommands) addCommand(program);
  }
  return program.commandsGroup("Help:").helpCommand(true);
}

export async function runCli(argv: string[]): Promise<void> {
  // The SDK is bundled at a release that runs on Node 20, so its warning about later ones is nothing to act on.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  try {
    await createProgram().parseAsync(argv);
  } catch (error) {
    if (error instanceof CommanderError) {
      // Commander has printed its help, version or complaint.
      process.exitCode = error.exitCode === 0 ? 0 : EXIT_CODES.badInput;
      return;
    }
    const { kind, message, details } = toFailure(error);
    note(colored("red", "error: "), message);
    for (const detail of details) note("  ", detail);
    process.exitCode = EXIT_CODES[kind];
  }
}
