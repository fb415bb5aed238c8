import { maxRetriesOf } from "../../../shared/model/qstash.ts";
import { type DeliveryRecord, outcomeOf, type RecurringRecord } from "../../../shared/model/trigger.ts";
import { refuseField } from "../../../shared/rules/refusal.ts";
import { mapConcurrently } from "../../../shared/runtime/concurrency.ts";
import { randomToken } from "../../../shared/runtime/random.ts";
import { withTimings } from "../../../shared/scheduling/submissions.ts";
import type { Call, Route, Routes } from "../http/route.ts";
import { checkedName, notFound } from "../http/values.ts";
import { delaySecondsOf } from "../publishing/attempt-options.ts";
import { endpointsOf, givenInCall } from "../publishing/destination.ts";
import { inputOf } from "../publishing/message.ts";
import { Options } from "../publishing/options.ts";
import { prepareFor } from "../publishing/store-messages.ts";
import { readMessages } from "../reading/find-messages.ts";
import { bodyFields, MOST_REPLY_BYTES, sharedFields, shownBody, shownUrl, sizeOf } from "../reading/views.ts";
import { endTriggers, listSchedules, putSchedule, readSchedule, setPaused } from "../schedules.ts";

const CRON = "Upstash-Cron";

async function requireSchedule(call: Call): Promise<[RecurringRecord, ...RecurringRecord[]]> {
  const [first, ...others] = await readSchedule(call, checkedName(call.name, "A schedule's id"));
  return first ? [first, ...others] : notFound("Schedule", call.name);
}

function timingIn(cron: string): { scheduledAt: string; timezone?: string } {
  const [, timezone, fields = ""] = /^(?:(?:CRON_)?TZ=(\S+)\s+)?(.*)$/is.exec(cron) ?? [];
  if (!/^(@\w+|\S+(\s+\S+){4})$/.test(fields)) refuseField(CRON, "must have five fields, as in 0 9 * * MON");
  return { scheduledAt: `cron(${fields})`, timezone };
}

async function createSchedule(call: Call): Promise<{ scheduleId: string }> {
  const { services, audit } = call;
  const inCall = givenInCall(call);
  const options = Options.checked(inCall.headers);
  options.refuseAny(
    ["Not-Before", "Deduplication-Id", "Content-Based-Deduplication"],
    "is not supported for a schedule",
  );
  const cron = options.get("Cron") ?? refuseField(CRON, "is required");
  const timing = timingIn(cron);
  const scheduleId = options.read("Schedule-Id", checkedName) ?? `scd_${randomToken(services.random)}`;
  const given = { ...inCall, queueName: options.get("Queue-Name") };
  const inputs = (await endpointsOf(call, given.destination)).map((endpoint) => {
    const input = inputOf(call, given, options, endpoint, timing.scheduledAt);
    const qstash = { ...input.qstash, scheduleId, cron };
    return { ...input, ...timing, runDelaySeconds: delaySecondsOf(options), qstash, nameOf: () => CRON };
  });
  withTimings(inputs.slice(0, 1), services.clock.now());
  await audit.intend({ action: "schedule.set", subject: scheduleId, to: { cron } });
  await prepareFor(call, inputs);
  await putSchedule(call, scheduleId, inputs);
  return { scheduleId };
}

function stateOfRun(message: DeliveryRecord): string {
  if (message.next || message.lease) return "IN_PROGRESS";
  return outcomeOf(message) === "succeeded" ? "SUCCESS" : "FAIL";
}

/** All but its body. */
async function scheduleFields(
  call: Call,
  triggers: [RecurringRecord, ...RecurringRecord[]],
): Promise<object> {
  const [{ definition, createdAt, status, pending, lastRunAt }] = triggers;
  const { qstash, runDelaySeconds: delay } = definition;
  const recent = await readMessages(
    call,
    triggers.flatMap(({ recentRuns = [] }) => recentRuns).slice(0, 1000),
  );
  const lastRuns = recent.filter(({ run }) => run?.at === lastRunAt);
  const delayMs = (delay ?? 0) * 1000;
  return {
    ...sharedFields(call, definition),
    cron: qstash?.cron,
    destination: qstash?.topicName ?? shownUrl(call, definition.url),
    retries: maxRetriesOf(definition),
    createdAt,
    isPaused: status === "paused",
    delay,
    timeout: definition.requestTimeoutSeconds,
    lastScheduleTime: lastRunAt && lastRunAt - delayMs,
    nextScheduleTime: status === "paused" ? undefined : pending.at - delayMs,
    lastScheduleStates:
      lastRuns.length > 0 ? Object.fromEntries(lastRuns.map((run) => [run.id, stateOfRun(run)])) : undefined,
  };
}

const bodyOf = async (call: Call, { definition }: RecurringRecord): Promise<object> =>
  bodyFields("body", await shownBody(call, definition));

/** The list has no pages, so bodies are left out of it once it is full. */
async function allSchedules(call: Call): Promise<object[]> {
  let bytes = 0;
  return mapConcurrently(await listSchedules(call), 16, async (trigger) => {
    const fields = await scheduleFields(call, [trigger]);
    const body = bytes < MOST_REPLY_BYTES ? await bodyOf(call, trigger) : {};
    bytes += sizeOf(fields) + sizeOf(body);
    return bytes < MOST_REPLY_BYTES ? { ...fields, ...body } : fields;
  });
}

const pausing = (isPaused: boolean): Route => ({
  access: "change",
  async answer(call) {
    const ids = (await requireSchedule(call)).map(({ id }) => id);
    await call.audit.intend({ action: isPaused ? "schedule.pause" : "schedule.resume", subject: call.name });
    await setPaused(call, ids, isPaused);
  },
});

export const SCHEDULE_ROUTES: Routes = {
  "GET /schedules": { access: "read", answer: allSchedules },
  "GET /schedules/{name}": {
    access: "lookUp",
    async answer(call) {
      const triggers = await requireSchedule(call);
      return { ...(await scheduleFields(call, triggers)), ...(await bodyOf(call, triggers[0])) };
    },
  },
  "DELETE /schedules/{name}": {
    access: "publish",
    async answer(call) {
      const triggers = await requireSchedule(call);
      await call.audit.intend({ action: "schedule.delete", subject: call.name });
      await endTriggers(call, triggers);
    },
  },
  "PATCH /schedules/{name}/pause": pausing(true),
  "PATCH /schedules/{name}/resume": pausing(false),
  "POST /schedules/{name}/pause": pausing(true),
  "POST /schedules/{name}/resume": pausing(false),
  "POST /schedules/{destination}": { access: "publish", answer: createSchedule },
};
