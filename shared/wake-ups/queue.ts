import { SendMessageBatchCommand } from "@aws-sdk/client-sqs";
import { LEAD_MS } from "../rules/timings/wake-ups.ts";
import { groupBy, inChunks } from "../runtime/collections.ts";
import { mapConcurrently } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import { persevere } from "../store/races.ts";
import { encodeMessage, merge, pack, type WakeUp } from "./message.ts";

const LONGEST_DELAY_SECONDS = 900;

const MOST_TRIGGERS_WITH_SHORT_LEAD = 25;

const MESSAGES_PER_BATCH = 10;
const AWS_CALLS_AT_ONCE = 8;

export function leadMsOf(wakeUp: WakeUp): number {
  if (wakeUp.kind === "catch-up") return LEAD_MS.long;
  if (wakeUp.kind !== "triggers") return LEAD_MS.usual;
  if (wakeUp.ids.length > MOST_TRIGGERS_WITH_SHORT_LEAD) return LEAD_MS.long;
  return wakeUp.via === "span" ? LEAD_MS.warm : LEAD_MS.usual;
}

/** Zero when it is time to hand the wake-up to an executor. */
export function delaySeconds(wakeUp: WakeUp, now: number): number {
  return Math.max(0, Math.floor((wakeUp.at - now - leadMsOf(wakeUp)) / 1000));
}

export function isBeyondQueue(wakeUp: WakeUp, now: number): boolean {
  return delaySeconds(wakeUp, now) > LONGEST_DELAY_SECONDS;
}

async function sendMessages(services: Services, queueUrl: string, messages: WakeUp[][]): Promise<void> {
  let unsent = messages;
  await persevere(services, async () => {
    const now = services.clock.now();
    const Entries = unsent.map((wakeUps, index) => ({
      Id: String(index),
      MessageBody: encodeMessage(wakeUps),
      DelaySeconds: Math.min(LONGEST_DELAY_SECONDS, ...wakeUps.map((wakeUp) => delaySeconds(wakeUp, now))),
    }));
    const { Failed = [] } = await services.aws.sqs.send(
      new SendMessageBatchCommand({ QueueUrl: queueUrl, Entries }),
    );
    unsent = unsent.filter((_, index) => Failed.some(({ Id }) => Id === String(index)));
    if (unsent.length > 0) throw new Error(`SQS refused a wake-up: ${Failed[0]?.Code}`);
  });
}

export async function enqueue(services: Services, queueUrl: string, wakeUps: WakeUp[]): Promise<void> {
  const now = services.clock.now();
  const byDelay = groupBy(merge(wakeUps), (wakeUp) =>
    Math.min(delaySeconds(wakeUp, now), LONGEST_DELAY_SECONDS),
  );
  const messages = [...byDelay.values()].flatMap(pack);
  await mapConcurrently(inChunks(messages, MESSAGES_PER_BATCH), AWS_CALLS_AT_ONCE, (batch) =>
    sendMessages(services, queueUrl, batch),
  );
}
