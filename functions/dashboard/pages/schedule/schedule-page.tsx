import { type ReactElement, useEffect, useRef } from "react";
import { useLocation } from "wouter";
import { triggerPath } from "../api/addresses.ts";
import { useProject } from "../api/queries.ts";
import { useDisplayZone } from "../shell/preferences.ts";
import { problemIn } from "../text/problems.ts";
import { fieldsThatApply, type TextName } from "../triggers/field-texts.ts";
import { TableFields } from "../triggers/table-fields.tsx";
import { useAction } from "../ui/action.ts";
import { bindTo } from "../ui/bind.ts";
import { ObjectionDialog } from "../ui/dialog.tsx";
import { type FieldProps, SelectField, TextArea, TextField } from "../ui/fields.tsx";
import { Form, SubmitButton } from "../ui/form.tsx";
import { Page, Panel } from "../ui/page.tsx";
import { useRemembered } from "../ui/remembered.ts";
import { Notice } from "../ui/states.tsx";
import { carriesBody, emptyDraft, itemOf, METHOD_LABELS, type RequestDraft } from "./request-draft.ts";
import { submitRequest } from "./submit-request.tsx";
import { WhenFields } from "./when-fields.tsx";

/** Their refusals stand above the button, since what shows them depends on the kind of time. */
const WHEN_FIELDS = ["scheduledAt", "timezone"];

export function SchedulePage(): ReactElement {
  const [, navigate] = useLocation();
  const displayZone = useDisplayZone();
  const isReadOnly = useProject().data?.key.role === "read-only";
  // Sending the same form again, after a reply was lost, must not make a second trigger.
  const [{ draft, idempotencyKey }, remember] = useRemembered("request draft", {
    draft: emptyDraft(displayZone),
    idempotencyKey: "",
  });

  const options = {
    idempotencyKey,
    mustBeAhead: draft.when === "time" && !draft.runMissed,
    onScheduled: () => remember(undefined),
  };
  const submit = useAction(
    "Schedule",
    () => submitRequest(itemOf(draft, displayZone), options),
    (id) => navigate(triggerPath(id)),
  );
  const problem = submit.error && problemIn(submit.error);
  const isBesideField = problem?.field && problem.field in draft && !WHEN_FIELDS.includes(problem.field);

  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (submit.error) form.current?.querySelector<HTMLElement>("[aria-invalid=true]")?.focus();
  }, [submit.error]);

  function change(changes: Partial<RequestDraft>): void {
    remember({ draft: { ...draft, ...changes }, idempotencyKey: crypto.randomUUID() });
  }

  function field(name: TextName | "url" | "headers" | "body"): FieldProps {
    return { ...bindTo(draft, change)(name), error: problem?.field === name ? problem.text : undefined };
  }

  if (isReadOnly)
    return <Page title="Schedule a request" summary="A read-only key can't schedule requests." />;
  return (
    <Page title="Schedule a request" summary="Send it once, now or later, or again and again on a cron.">
      <Form ref={form} className="side-by-side" onSubmit={submit.start}>
        <Panel title="Request">
          <div className="padded stack">
            <div className="method-and-url">
              <SelectField
                label="Method"
                options={METHOD_LABELS}
                value={draft.method}
                onChange={(method) => change({ method })}
              />
              <TextField
                {...field("url")}
                inputMode="url"
                placeholder="https://example.com/hooks/reminder"
                required
              />
            </div>
            <TextArea
              {...field("headers")}
              rows={4}
              placeholder="Content-Type: application/json"
              hint="One on each line."
            />
            {carriesBody(draft.method) && <TextArea {...field("body")} rows={11} />}
          </div>
        </Panel>
        <div className="stack">
          <Panel title="When">
            <div className="padded stack">
              <WhenFields draft={draft} onChange={change} />
            </div>
          </Panel>
          <Panel title="Optional">
            <div className="padded stack">
              <TableFields fields={fieldsThatApply(draft, draft.when === "cron")} bind={field} />
            </div>
          </Panel>
          {problem && !isBesideField && <Notice tone="bad">{problem.text}</Notice>}
          <footer className="actions">
            <SubmitButton isBusy={submit.isPending}>Schedule</SubmitButton>
          </footer>
        </div>
      </Form>
      <ObjectionDialog action={submit} />
    </Page>
  );
}
