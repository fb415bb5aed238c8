import { resolveTime } from "../../../shared/rules/timing.ts";
import type { DataFolder } from "../data-folder.ts";
import { TestClock } from "./test-clock.ts";

/** Time never goes back for a folder's data, so its clock stays where it was put, and only a new one takes a start. */
export function testClockOf(
  folder: DataFolder,
  { testClock, testClockStart: start }: { testClock?: boolean; testClockStart?: string },
): TestClock | undefined {
  const kept = folder.read("clock");
  if (start !== undefined && start !== kept?.start) {
    if (folder.read("admin")) {
      throw new Error(
        `${folder.path} already has data, so its clock cannot start at ${start}. Leave out --test-clock-start, or choose a new folder with --data.`,
      );
    }
    const aheadMs = resolveTime(start, undefined, Date.now(), "--test-clock-start") - Date.now();
    folder.write("clock", { aheadMs, start });
    return new TestClock(aheadMs);
  }
  if (kept && !testClock) {
    throw new Error(
      `The clock of ${folder.path} has been moved. Start with --test-clock, or choose another folder with --data.`,
    );
  }
  return testClock ? new TestClock(kept?.aheadMs) : undefined;
}
