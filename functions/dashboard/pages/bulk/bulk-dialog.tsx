import type { KeyboardEvent } from "react";
import { type ReactElement, type ReactNode, useEffect, useRef, useState } from "react";
import { FilterFacts } from "../filters/trigger-filters.tsx";
import { counted, formatCount } from "../text/quantities.ts";
import { useAction } from "../ui/action.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Form, SubmitButton } from "../ui/form.tsx";
import { Notice, Problem } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";
import { type BulkTask, runTask, useDryRun } from "./bulk-runs.ts";

const WORDS = {
  replay: {
    verb: "Replay",
    done: "replayed",
    effect:
      "Each is sent again now, within its tags' limits. Successes are left out, unless the outcome asks for them.",
  },
  cancel: { verb: "Cancel", done: "cancelled", effect: "A cancelled trigger can't be brought back." },
  update: {
    verb: "Change",
    done: "changed",
    effect: "The rest of each is kept. A finished one is sent only when replayed.",
  },
  dismiss: {
    verb: "Dismiss",
    done: "dismissed",
    effect: "Each keeps its attempts, and is left out of replays by filter.",
  },
  erase: {
    verb: "Erase",
    done: "erased",
    effect: "Each is cancelled, and removed with its request and attempts for good.",
  },
};

interface BulkDialogProps extends BulkTask {
  title: string;
  /** Fields that change the task. */
  children?: ReactNode;
  /** Whether those fields are incomplete, or have changed and the task has yet to follow. */
  isUnready?: boolean;
  onClose(): void;
}

/** Counts the matches, and acts on them only once the count has been seen. */
export function BulkDialog({ title, children, isUnready, onClose, ...task }: BulkDialogProps): ReactElement {
  const { action, filters } = task;
  const { verb, done, effect } = WORDS[action];
  const found = useDryRun(isUnready ? undefined : task);
  const matches = counted(found.count, "trigger");
  const [idempotencyKey] = useState(() => crypto.randomUUID());
  const [doneCount, setDoneCount] = useState(0);
  const closed = useRef(new AbortController()).current;
  useEffect(() => () => closed.abort(), [closed]);

  const [hasBegun, setBegun] = useState(false);
  async function act(): Promise<void> {
    setBegun(true);
    const { count, wasStopped } = await runTask(task, {
      idempotencyKey,
      asOf: found.asOf,
      shouldStop: () => closed.signal.aborted,
      onCount: setDoneCount,
    });
    toast(`${counted(count, "trigger")} ${done}${wasStopped ? " before you stopped." : "."}`);
  }
  const run = useAction(title, act, onClose);
  const cronCount = found.byKind?.recurring ?? 0;
  const repeatsSuccesses = action === "replay" && filters.outcome?.toLowerCase() === "succeeded";

  function headline(): string {
    if (hasBegun) return `${run.error ? "At least " : ""}${formatCount(doneCount)} of ${matches} ${done}`;
    if (isUnready) return "Not counted yet";
    if (!found.isComplete)
      return found.count > 0 ? `Counting… ${formatCount(found.count)} so far` : "Counting…";
    return found.count === 0 ? `Nothing to ${verb.toLowerCase()}` : `${matches} will be ${done}`;
  }

  return (
    <Dialog title={title} onClose={onClose}>
      <Form className="stack" onSubmit={run.start}>
        {children && (
          <fieldset className="stack" disabled={hasBegun}>
            {children}
          </fieldset>
        )}
        <FilterFacts filters={filters} />
        {!found.error && (
          <div className="inset" role="status">
            <strong className="headline">{headline()}</strong>
            {hasBegun ? (
              <progress aria-label={title} value={doneCount} max={found.count} />
            ) : (
              <span>{effect}</span>
            )}
            {run.error && <span>Continue does the rest, and none of them twice.</span>}
          </div>
        )}
        {cronCount > 0 && (
          <Notice tone="warning">
            This includes {counted(cronCount, "recurring trigger")}, and so all future runs.
          </Notice>
        )}
        {repeatsSuccesses && (
          <Notice tone="warning">These have already succeeded, so their targets get them again.</Notice>
        )}
        <Problem error={run.error ?? found.error} />
        <footer className="actions">
          <button type="button" onClick={onClose}>
            {run.isPending ? "Stop" : "Go back"}
          </button>
          <SubmitButton
            isBusy={!found.isComplete || found.count === 0 || run.isPending}
            danger={action === "cancel" || action === "erase"}
          >
            {run.error ? "Continue" : found.isComplete ? `${verb} ${matches}` : verb}
          </SubmitButton>
        </footer>
      </Form>
    </Dialog>
  );
}

/** For a field of a bulk dialog, where Enter means "count these", not "act on them all". */
export function ignoreEnter(event: KeyboardEvent): void {
  if (event.key === "Enter") event.preventDefault();
}
