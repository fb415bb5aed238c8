import { Duecall, DuecallError, type DuecallErrorTag } from "../client/index.ts";
import { startServerProcess } from "./server-process.ts";

export interface TestDuecallOptions {
  /** Gets each line of the server's log, which has one for every attempt. By default the log is dropped. */
  log?: (line: string) => void;
  /** Where Duecall's clock begins, past or future. By default at the real time. */
  now?: Date | string;
}

export interface TestDuecall {
  /** Has an admin key. */
  client: Duecall;
  url: string;
  apiKey: string;
  /**
   * Moves Duecall's clock ahead by a duration, such as `24h`, or to a `Date`. Resolves once everything that was due
   * on the way has been sent and recorded. Your own process's clock stays as it is, and signatures carry its time.
   */
  advance(time: string | Date): Promise<{ now: string }>;
  /** Ends the server and deletes its data. */
  stop(): Promise<void>;
}

/** Starts an empty Duecall with a test clock, on a free port of 127.0.0.1. */
export async function startDuecall({ log, now }: TestDuecallOptions = {}): Promise<TestDuecall> {
  const { url, apiKey, stop } = await startServerProcess(
    log,
    typeof now === "object" ? now.toISOString() : now,
  );

  async function advance(time: string | Date): Promise<{ now: string }> {
    const response = await fetch(`${url}/local/clock`, {
      method: "POST",
      headers: { "ttr-api-key": apiKey, "Content-Type": "application/json" },
      body: JSON.stringify({
        ...(typeof time === "object" ? { to: time.toISOString() } : { advance: time }),
        receiversNow: new Date().toISOString(),
      }),
    });
    const reply = (await response.json()) as { now: string; _tag: DuecallErrorTag; message: string };
    if (!response.ok) throw new DuecallError(reply._tag, reply.message, { status: response.status });
    return reply;
  }

  // Whoever names a date may have faked it here too, and a request can leave before the first move.
  if (now !== undefined) await advance("0s");
  return { client: new Duecall({ url, apiKey }), url, apiKey, advance, stop };
}
