import * as v from "valibot";
import { encodeCursor } from "../../../shared/contract/paging.ts";
import { type DeliveryRecord, filteredOutcomeOf } from "../../../shared/model/trigger.ts";
import { compareText, inChunks } from "../../../shared/runtime/collections.ts";
import { mapConcurrently } from "../../../shared/runtime/concurrency.ts";
import { digest } from "../../../shared/runtime/ids.ts";
import { inSpareCapacity } from "../../../shared/store/pacing.ts";
import { retryRaces } from "../../../shared/store/races.ts";
import { dismiss } from "../../../shared/triggers/dismiss.ts";
import { dlqIdOf } from "../../../shared/triggers/qstash-callbacks.ts";
import { scanTriggers } from "../../../shared/triggers/scan.ts";
import { type Call, Reply, type Routes } from "../http/route.ts";
import { jsonBody, notFound } from "../http/values.ts";
import { inputOfStored } from "../publishing/message.ts";
import { type Message, type Published, storeMessages } from "../publishing/store-messages.ts";
import { FILTER_PARAMETERS, filterOf, namesOfFilter } from "../reading/filter.ts";
import { messagesAmong, PAGE_SIZE, readMessages } from "../reading/find-messages.ts";
import { bodyFields, MOST_REPLY_BYTES, messageView, shownResponse, sizeOf } from "../reading/views.ts";

/** An entry is a dead letter that nobody has dismissed. */

const MOST_LISTED = 100;
const MOST_CHANGED = 1000;
/** Each has its body in memory. */
const RETRIES_AT_ONCE = 50;
const PARAMETERS = [...FILTER_PARAMETERS, "dlqIds"];
const IdsBody = v.strictObject({ dlqIds: v.nullish(v.array(v.string())) });

interface Entries {
  entries: DeliveryRecord[];
  cursor?: string;
}

async function readEntries(call: Call, dlqIds: string[]): Promise<DeliveryRecord[]> {
  const messages = await readMessages(
    call,
    dlqIds.map((dlqId) => dlqId.replace(/^\d+-/, "")),
  );
  return messages.filter(
    (message) => filteredOutcomeOf(message) === "failed" && dlqIds.includes(dlqIdOf(message)),
  );
}

async function requireEntry(call: Call): Promise<DeliveryRecord> {
  const [entry] = await readEntries(call, [call.name]);
  return entry ?? notFound("DLQ entry", call.name);
}

const idsIn = ({ query, request }: Call): string[] | undefined =>
  query.all("dlqIds") ?? jsonBody(IdsBody, request).dlqIds ?? undefined;

const cursorAfter = (entry: DeliveryRecord | undefined): string | undefined =>
  encodeCursor(entry?.id) ?? undefined;

/** Newest first. The page is short, with a cursor, if time runs out. */
async function findEntries(call: Call, most: number): Promise<Entries> {
  const { services, projectId, query } = call;
  const filter = filterOf(call);
  const count = Math.min(query.number("count", 1) ?? most, most);
  const ids = idsIn(call);
  if (ids) return { entries: await readEntries(call, ids) };
  const isWanted = (entry: DeliveryRecord): boolean =>
    filteredOutcomeOf(entry) === "failed" &&
    filter.matches(entry) &&
    filter.isInPeriod(entry.execution?.endedAt ?? 0);
  const messageIds = query.all("messageId");
  if (messageIds) return { entries: (await readMessages(call, messageIds)).filter(isWanted) };
  const entries: DeliveryRecord[] = [];
  const failed = { outcome: "failed", tag: filter.tag } as const;
  for await (const page of scanTriggers(services, projectId, failed, query.one("cursor"), PAGE_SIZE)) {
    entries.push(...messagesAmong(call, page.matches).filter(isWanted));
    if (entries.length > count)
      return { entries: entries.slice(0, count), cursor: cursorAfter(entries[count - 1]) };
    if (services.clock.now() >= call.stopAt) return { entries, cursor: page.nextCursor ?? undefined };
  }
  return { entries };
}

async function entryView(call: Call, entry: DeliveryRecord): Promise<object> {
  const { status, header, body } = await shownResponse(call, entry.execution?.response);
  return {
    ...(await messageView(call, entry)),
    dlqId: dlqIdOf(entry),
    responseStatus: status,
    responseHeader: header,
    ...bodyFields("responseBody", body),
  };
}

async function listEntries(call: Call): Promise<object> {
  const { entries, cursor } = await findEntries(call, MOST_LISTED);
  const messages: object[] = [];
  let bytes = 0;
  for (const entry of entries) {
    const view = await entryView(call, entry);
    bytes += sizeOf(view);
    if (bytes > MOST_REPLY_BYTES && messages.length > 0)
      return { messages, cursor: cursorAfter(entries[messages.length - 1]) };
    messages.push(view);
  }
  return { messages, cursor };
}

/** Returns how many were still there. */
async function remove(call: Call, entries: DeliveryRecord[]): Promise<number> {
  const removed = await inSpareCapacity(call.services, entries, (known) =>
    retryRaces(call.services, async (isRepeat) => {
      const [entry] = isRepeat ? await readEntries(call, [dlqIdOf(known)]) : [known];
      return entry && dismiss(call.services, entry);
    }),
  );
  return removed.filter(Boolean).length;
}

async function copyOf(call: Call, entry: DeliveryRecord): Promise<Message> {
  const input = await inputOfStored(call, entry.definition, "now");
  return { input, identity: digest("dlq", dlqIdOf(entry)), keepsLimits: true };
}

/** The copy is stored first. If the entry then stays, another retry of it finds that copy as its duplicate. */
async function retry(call: Call, entries: DeliveryRecord[]): Promise<Published[]> {
  const published: Published[] = [];
  for (const chunk of inChunks(entries, RETRIES_AT_ONCE)) {
    const copies = await mapConcurrently(chunk, RETRIES_AT_ONCE, (entry) => copyOf(call, entry));
    published.push(...(await storeMessages(call, copies)).map(({ messageId }) => ({ messageId })));
    await remove(call, chunk);
  }
  return published;
}

async function retryMany(call: Call): Promise<Reply> {
  const { entries, cursor } = await findEntries(call, MOST_CHANGED / 2);
  const missing = idsIn(call)?.find((dlqId) => !entries.some((entry) => dlqIdOf(entry) === dlqId));
  if (missing !== undefined) notFound("DLQ entry", missing);
  await call.audit.intend({
    action: "triggers.replay",
    subject: namesOfFilter(call),
    to: { count: entries.length },
  });
  // Oldest first, so that those of a queue keep their order.
  const byAge = entries.toSorted((a, b) => compareText(a.id, b.id));
  const published = await retry(call, byAge);
  return new Reply(201, { responses: entries.map((entry) => published[byAge.indexOf(entry)]), cursor });
}

export const DLQ_ROUTES: Routes = {
  "GET /dlq": { access: "read", parameters: PARAMETERS, answer: listEntries },
  "GET /dlq/{name}": { access: "read", answer: async (call) => entryView(call, await requireEntry(call)) },
  "DELETE /dlq": {
    access: "change",
    parameters: PARAMETERS,
    async answer(call) {
      const { entries, cursor } = await findEntries(call, MOST_CHANGED);
      await call.audit.intend({
        action: "triggers.dismiss",
        subject: namesOfFilter(call),
        to: { count: entries.length },
      });
      return { deleted: await remove(call, entries), cursor };
    },
  },
  "DELETE /dlq/{name}": {
    access: "change",
    async answer(call) {
      const entry = await requireEntry(call);
      await call.audit.intend({ action: "trigger.dismiss", subject: entry.id });
      await remove(call, [entry]);
    },
  },
  "POST /dlq/retry": { access: "change", parameters: PARAMETERS, answer: retryMany },
  "POST /dlq/retry/{name}": {
    access: "change",
    async answer(call) {
      const entry = await requireEntry(call);
      await call.audit.intend({ action: "trigger.replay", subject: entry.id });
      return new Reply(201, (await retry(call, [entry]))[0]);
    },
  },
};
