import { MAX_PROGRESS_BYTES } from "../../shared/contract/size-limits.ts";
import { type Ending, endingOf, type Report } from "./attempt.ts";
import type { TaskContext } from "./task.ts";

/** So that two heartbeats in a row can be lost. */
const BEATS_PER_TIMEOUT = 3;
/** A cancel is heard, and progress shown, within these. */
const LONGEST_BEAT_MS = 30_000;
const PROGRESS_BEAT_MS = 1000;

const CALL_TIMEOUT_MS = 30_000;
/** The waits between tries of an acknowledgement: nearly five minutes in all. */
const ACK_DELAYS_MS = [250, 500, 1000, 2000, 4000, 8000, 15_000, ...Array<number>(8).fill(30_000)];

const GONE = 410;

/** The status is 0 if no answer came. No error is passed on, since one may quote the secret URL. */
async function post(
  url: string,
  json: object,
  timeoutMs: number,
): Promise<{ status: number; cancelled?: boolean }> {
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(json),
      redirect: "manual",
      signal: AbortSignal.timeout(timeoutMs),
    });
    const reply = (await response.json().catch(() => null)) as { cancelled?: boolean } | null;
    return { status: response.status, cancelled: reply?.cancelled };
  } catch {
    return { status: 0 };
  }
}

async function acknowledge(url: string, ending: Ending, report: Report): Promise<void> {
  let status = 0;
  for (const delayMs of [0, ...ACK_DELAYS_MS]) {
    await new Promise((resolve) => setTimeout(resolve, delayMs));
    ({ status } = await post(url, ending, CALL_TIMEOUT_MS));
    if (status !== 0 && status !== 429 && status < 500) break;
  }
  if (status >= 200 && status < 300) return;
  if ((status === 400 || status === 413) && ending.body !== undefined) {
    report(new Error("Duecall refused the task's result, so the attempt is recorded without it"));
    return acknowledge(url, { ...ending, body: undefined }, report);
  }
  const cause = status === GONE ? "the attempt had already ended" : `it answered ${status || "nothing"}`;
  report(new Error(`Duecall did not record that the task ${ending.outcome}: ${cause}`));
}

/** Sends heartbeats from the start of the work until its end is acknowledged. */
export async function runLongAttempt(
  { url, timeoutSeconds }: { url: string; timeoutSeconds: number },
  run: (context: Pick<TaskContext, "signal" | "progress">) => unknown,
  report: Report,
): Promise<void> {
  const stop = new AbortController();
  const beatMs = Math.min((timeoutSeconds * 1000) / BEATS_PER_TIMEOUT, LONGEST_BEAT_MS);
  let latest: { progress?: unknown } = {};
  let progressTimer: ReturnType<typeof setTimeout> | undefined;
  let isWorking = true;

  async function beat(): Promise<void> {
    const { status, cancelled } = await post(`${url}/heartbeat`, latest, CALL_TIMEOUT_MS);
    if (!isWorking) return;
    if (cancelled) stop.abort(new Error("The trigger was cancelled"));
    if (status === GONE) stop.abort(new Error("The attempt has ended"));
  }

  function progress(value: unknown): void {
    const json = JSON.stringify(value ?? null);
    // A heartbeat with it would be refused, and the attempt would run out of time.
    if (new TextEncoder().encode(json).length > MAX_PROGRESS_BYTES) {
      report(new RangeError(`Progress of over ${MAX_PROGRESS_BYTES} bytes is not shown`));
      return;
    }
    latest = { progress: JSON.parse(json) };
    if (!isWorking) return;
    progressTimer ??= setTimeout(() => {
      progressTimer = undefined;
      void beat();
    }, PROGRESS_BEAT_MS);
  }

  const beats = setInterval(beat, beatMs);
  const ending = await endingOf(() => run({ signal: stop.signal, progress }), report);
  isWorking = false;
  clearTimeout(progressTimer);
  await acknowledge(url, ending, report).finally(() => clearInterval(beats));
}
