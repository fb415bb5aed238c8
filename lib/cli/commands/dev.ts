import { type Command, InvalidArgumentError } from "commander";
import { banner } from "../../local/banner.ts";
import { connect } from "../connection.ts";

interface DevOptions {
  port: number;
  data: string;
  json?: true;
  basePath?: string;
  publicTargetsOnly?: true;
  testClock?: true;
  testClockStart?: string;
}

function parsePort(text: string): number {
  if (!/^\d+$/.test(text.trim()) || Number(text) > 65_535) {
    throw new InvalidArgumentError("A port is a whole number from 0 to 65535.");
  }
  return Number(text);
}

/** `v1`, `/v1` and `/v1/` are the same. */
function parseBasePath(text: string): string {
  const segments = text.trim().split("/").filter(Boolean);
  if (!segments.every((segment) => /^[\w-][\w.-]*$/.test(segment))) {
    throw new InvalidArgumentError("A base path looks like /v1: letters, digits, and _ . - between slashes.");
  }
  return segments.map((segment) => `/${segment}`).join("");
}

function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    // The listeners stay, because under npm one Ctrl-C can arrive twice: from the terminal and from npm.
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => resolve());
    // This is how a server of duecall/testing learns that its test run was killed.
    process.on("disconnect", () => resolve()).channel?.unref();
    // npm and npx pass SIGTERM only to the shell that runs this command, and dash dies without passing it on.
    const isNpmsForegroundCommand = /duecall[^&]*$/.test(process.env.npm_lifecycle_script ?? "");
    const shell = process.ppid;
    if (isNpmsForegroundCommand) setInterval(() => process.ppid !== shell && resolve(), 200).unref();
  });
}

/** A burst logs thousands of lines a second, and each write is a system call. */
function linePrinter(stream: NodeJS.WriteStream): (line: string) => void {
  // Losing the log's reader, as with `| head`, is no reason to stop sending.
  stream.on("error", () => {});
  let lines = "";
  return (line) => {
    if (lines === "") {
      setImmediate(() => {
        stream.write(lines);
        lines = "";
      });
    }
    lines += `${line}\n`;
  };
}

async function runDevServer(options: DevOptions): Promise<void> {
  const { port, data: dataDirectory, basePath, publicTargetsOnly = false, testClockStart } = options;
  const testClock = options.testClock ?? testClockStart !== undefined;
  const stopping = stopRequested();
  const print = linePrinter(options.json ? process.stderr : process.stdout);
  const { startLocalServer } = await import("../../local/server.ts");
  const server = await startLocalServer({
    port,
    dataDirectory,
    basePath,
    publicTargetsOnly,
    testClock,
    testClockStart,
    print,
  });
  if (options.json) console.log(JSON.stringify({ url: server.url, apiKey: server.apiKey }));
  else {
    const qstashKeys = await connect(server).qstashKeys.get();
    print(banner(server, { dataDirectory, publicTargetsOnly, testClock, qstashKeys }));
  }
  await stopping;
  await server.stop();
  // A request to a target that still hangs would keep the process alive.
  setImmediate(() => process.exit());
}

export function addDevCommand(program: Command): void {
  program
    .command("dev")
    .description("Run Duecall on this machine, with no AWS account")
    .option("--port <number>", "the port on 127.0.0.1; 0 picks a free one", parsePort, 8787)
    .option("--data <folder>", "where triggers, results and the admin key are kept", ".duecall")
    .option("--json", 'when ready, print one line, {"url", "apiKey"}, and log to stderr')
    .option(
      "--base-path <path>",
      "serve under a prefix such as /v1, like an API Gateway stage",
      parseBasePath,
    )
    .option("--public-targets-only", "refuse loopback and private targets, as a deployment does")
    .option("--test-clock", "let POST /local/clock move Duecall's time ahead")
    .option("--test-clock-start <time>", "begin a new folder's test clock at this time")
    .action(runDevServer);
}
