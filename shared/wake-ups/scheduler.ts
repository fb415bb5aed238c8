import { SCHEDULE_AHEAD_MS } from "../rules/timings/wake-ups.ts";
import { mapConcurrently } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import { errorFields } from "../runtime/telemetry.ts";
import { encodeMessage, type WakeUpOf } from "./message.ts";

/** Scheduler allows 250 calls a second in its smaller regions. */
const AWS_CALLS_AT_ONCE = 24;

/** No call starts later than this, so that a `/bulk` with a thousand distant times still answers soon. */
const CREATING_MS = 3000;

/** The name is the span's, so Scheduler itself refuses a second schedule for it. */
async function createSchedule(services: Services, span: WakeUpOf<"span">): Promise<void> {
  const { CreateScheduleCommand } = await import("@aws-sdk/client-scheduler");
  const scheduler = await services.aws.scheduler();
  const command = new CreateScheduleCommand({
    Name: `span-${new Date(span.start).toISOString().slice(0, 16).replace(":", "")}`,
    GroupName: services.settings("scheduleGroup"),
    ScheduleExpression: `at(${new Date(span.at - SCHEDULE_AHEAD_MS).toISOString().slice(0, 19)})`,
    ScheduleExpressionTimezone: "UTC",
    FlexibleTimeWindow: { Mode: "OFF" },
    ActionAfterCompletion: "DELETE",
    Target: {
      Arn: services.settings("wakeUpQueueArn"),
      RoleArn: services.settings("schedulerRoleArn"),
      Input: encodeMessage([span]),
      DeadLetterConfig: { Arn: services.settings("deadLetterQueueArn") },
    },
  });
  await scheduler.send(command).catch((error) => {
    if (!(error instanceof Error && error.name === "ConflictException")) throw error;
  });
}

/** Returns the spans that now have a schedule. The sweeper wakes the others in time, so nothing is tried twice. */
export async function createSchedules(
  services: Services,
  spans: WakeUpOf<"span">[],
): Promise<WakeUpOf<"span">[]> {
  const stopAt = services.clock.now() + CREATING_MS;
  const scheduled: WakeUpOf<"span">[] = [];
  await mapConcurrently(spans, AWS_CALLS_AT_ONCE, async (span) => {
    if (services.clock.now() >= stopAt) return;
    await createSchedule(services, span);
    scheduled.push(span);
  }).catch((error) =>
    services.log.warn("Schedule not created; the sweeper will stand in for it", errorFields(error)),
  );
  return scheduled;
}
