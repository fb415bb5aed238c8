import type { SCHEDULE_ENDPOINTS } from "../../shared/contract/schedule-endpoints.ts";
import type { Call } from "../../shared/http/checked-call.ts";
import { refuse } from "../../shared/rules/refusal.ts";
import { byField, FIELD_LIST, TRIGGER_FIELDS } from "../../shared/rules/trigger-fields.ts";
import type { Method, TriggerInput } from "../../shared/rules/trigger-input.ts";
import { carriesBody } from "../../shared/rules/trigger-input.ts";
import type { TargetGuard } from "../../shared/sending/target-guard.ts";
import { headersOfCall } from "./forwarded-headers.ts";
import { type GivenTrigger, inputOf } from "./trigger-input.ts";

/** The trigger that a `/schedule` call describes. */
export function inputOfCall(
  { request, headers, apiKey }: Call<typeof SCHEDULE_ENDPOINTS.schedule>,
  guard: TargetGuard,
): TriggerInput {
  const texts: Record<string, string | undefined> = headers;
  const given: GivenTrigger = byField(FIELD_LIST, (field) => {
    const text = texts[field.header];
    return text === undefined ? undefined : field.fromText(text, field.header);
  });
  if (given.triggerId && given.customKey) refuse("Send ttr-trigger-id or ttr-custom-key, not both");
  // The router lets no other method through.
  const method = request.method as Method;
  const body = carriesBody(method) ? request.body : Buffer.alloc(0);
  const forwarded = { method, headers: headersOfCall(request.headers, body, apiKey), body };
  return inputOf(given, forwarded, (field) => TRIGGER_FIELDS[field].header, guard);
}
