import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { IS_CHECKOUT, PACKAGE_ROOT } from "../build/package-root.ts";

export interface ServerProcess {
  url: string;
  apiKey: string;
  stop(): Promise<void>;
}

const COMMAND = IS_CHECKOUT ? ["--import", "tsx", "bin/duecall.ts"] : ["dist/cli/duecall.mjs"];

/**
 * `duecall dev` on a temporary folder. It is a process of its own, so that a test's fake timers and HTTP mocks
 * cannot reach it. It keeps no test run from ending, and ends with the process that started it.
 */
export async function startServerProcess(
  log: (line: string) => void = () => {},
  clockStart?: string,
): Promise<ServerProcess> {
  const folder = mkdtempSync(join(tmpdir(), "duecall-testing-"));
  const options = ["--test-clock", "--json", "--port", "0", "--data", folder];
  if (clockStart !== undefined) options.push("--test-clock-start", clockStart);
  const child = spawn(process.execPath, [...COMMAND, "dev", ...options], {
    cwd: PACKAGE_ROOT,
    // These are meant for the application under test.
    env: { ...process.env, AWS_ENDPOINT_URL_DYNAMODB: "", NODE_OPTIONS: "" },
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  const [stdout, stderr] = [child.stdout, child.stderr] as [Socket, Socket];
  const handles = [child, child.channel, stdout, stderr];
  const ended = once(child, "close");
  const kill = (): void => void child.kill("SIGKILL");
  const removeFolder = (): void => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  const onExit = (): void => {
    kill();
    removeFolder();
  };
  process.once("exit", onExit);

  async function stop(): Promise<void> {
    for (const handle of handles) handle?.ref();
    kill();
    await ended;
    process.off("exit", onExit);
    removeFolder();
  }

  let lastLine = "";
  createInterface({ input: stderr }).on("line", (line) => {
    lastLine = line;
    log(line);
  });
  const ready = await Promise.race([once(createInterface({ input: stdout }), "line"), ended.then(() => {})]);
  if (!ready) {
    await stop();
    throw new Error(`Duecall did not start: ${lastLine}`);
  }
  for (const handle of handles) handle?.unref();
  return { ...JSON.parse(ready[0]), stop };
}
