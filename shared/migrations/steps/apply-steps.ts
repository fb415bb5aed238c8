import { isShared, type SharedGate } from "./06-shared-gates.ts";
import { STEPS } from "./all-steps.ts";
import type { Step, StepContext } from "./step.ts";

/** Written into every item and wake-up. A release refuses data of a later format than its own. */
export const STORAGE_FORMAT = Math.max(...STEPS.map(({ format }) => format));

interface RunningTrigger {
  status?: string;
  execution?: { id: string };
  /** Never stored: the attempt that was running when the trigger was read in an earlier format. */
  oldAttempt?: { id: string; format: number };
}

export function stepsAfter(format: number, kind: string): Step[] {
  return STEPS.filter((step) => step.format > format && step.kind === kind);
}

const runningAttemptOf = ({ status, execution }: RunningTrigger): string | undefined =>
  status === "running" ? execution?.id : undefined;

/** Throws for a later format. */
export function inCurrentFormat(
  stored: object,
  format: number,
  kind: string,
  context: StepContext = { sortKey: "", others: {} },
): object {
  if (format > STORAGE_FORMAT)
    throw new Error(`Found storage format ${format}; this release reads up to ${STORAGE_FORMAT}`);
  const record = stepsAfter(format, kind).reduce((old, step) => step.up(old, context), stored);
  const id = kind === "T" && format < STORAGE_FORMAT ? runningAttemptOf(stored) : undefined;
  return id ? { ...record, oldAttempt: { id, format } } : record;
}

/**
 * Executors of the release before go on for a while after a deploy. They refuse all that this one writes, and so start
 * nothing that they would misread. But they must record their results and free their slots, so a trigger keeps its format
 * while their attempt runs, and so does its gate.
 */
export function asStored(record: RunningTrigger & Partial<SharedGate>): { format: number; record: object } {
  if (isShared(record)) return undone(record, 1, "G");
  if (!record.oldAttempt) return { format: STORAGE_FORMAT, record };
  const { oldAttempt, ...current } = record;
  const isStillRunning = runningAttemptOf(record) === oldAttempt.id;
  return undone(current, isStillRunning ? oldAttempt.format : STORAGE_FORMAT, "T");
}

function undone(current: object, format: number, kind: string): { format: number; record: object } {
  const record = stepsAfter(format, kind).reduceRight((later, step) => step.down?.(later) ?? later, current);
  return { format, record };
}
