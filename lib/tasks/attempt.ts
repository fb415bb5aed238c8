/** Thrown by a task, this makes its trigger a dead letter at once, whatever attempts remain. */
export class NonRetryableError extends Error {
  override readonly name = "NonRetryableError";
}

/** How an attempt ended, as an acknowledgement says it. */
export interface Ending {
  outcome: "succeeded" | "failed";
  body?: string | undefined;
  retry?: boolean;
}

export type Report = (error: unknown) => void;

function asJson(result: unknown, report: Report): string | undefined {
  try {
    return JSON.stringify(result);
  } catch (cause) {
    // The work is done, and must not be done again for this.
    report(new TypeError("The task succeeded, but its result cannot be recorded as JSON", { cause }));
    return undefined;
  }
}

export async function endingOf(run: () => unknown, report: Report): Promise<Ending> {
  try {
    return { outcome: "succeeded", body: asJson(await run(), report) };
  } catch (error) {
    report(error);
    const body =
      error instanceof Error ? `${error.name}: ${error.message}` : "The task threw what is no Error";
    return { outcome: "failed", body, retry: !(error instanceof NonRetryableError) };
  }
}
