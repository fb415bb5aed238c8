import type { Step } from "./step.ts";

/** An alert that release 0.2 had begun has no count of skipped triggers or failed callbacks. */
export const skippedInAlerts: Step = {
  format: 2,
  kind: "A",
  up: (state: { draft?: object; sealed?: object }) => ({
    ...state,
    ...(state.draft && { draft: { skipped: 0, failedCallbacks: 0, ...state.draft } }),
    ...(state.sealed && { sealed: { skipped: 0, failedCallbacks: 0, ...state.sealed } }),
  }),
};
