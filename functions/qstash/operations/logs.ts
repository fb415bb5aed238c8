import { decodeCursor, encodeCursor } from "../../../shared/contract/paging.ts";
import type { DeliveryRecord } from "../../../shared/model/trigger.ts";
import { refuseField } from "../../../shared/rules/refusal.ts";
import { compareText } from "../../../shared/runtime/collections.ts";
import { readExecutionsOf } from "../../../shared/store/executions.ts";
import { scanTriggers } from "../../../shared/triggers/scan.ts";
import type { Call, Route, Routes } from "../http/route.ts";
import { FILTER_PARAMETERS, type Filter, filterOf } from "../reading/filter.ts";
import { messagesAmong, PAGE_SIZE, readMessages } from "../reading/find-messages.ts";
import { type LogEntry, logEntriesOf, STATES } from "../reading/log-entries.ts";
import { MOST_REPLY_BYTES, messageFields, shownBody, shownResponse, sizeOf } from "../reading/views.ts";

const COUNT = { usual: 100, most: 1000 };
const MOST_ATTEMPTS = 2000;
const STATES_BY_ALIAS = new Map([
  ["IN_PROGRESS", ["ACTIVE", "RETRY", "ERROR"]],
  ["CANCELLED", ["CANCELED"]],
]);

/** A message, and how many of its entries are still to come. Counted from the oldest, so that new ones move nothing. */
const POSITION = /^([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}):(\d+)$/;

type Shown = { time: number };

function statesIn({ query }: Call): string[] | undefined {
  return query.all("state")?.flatMap((given) => {
    const state = given.toUpperCase();
    const known = STATES_BY_ALIAS.get(state) ?? STATES.find((each) => each === state);
    return known ?? refuseField("state", `must be IN_PROGRESS or one of ${STATES.join(", ")}`);
  });
}

/** Newest first, from the message `fromId` on. `lastId` is how far the search has come, unless it is through. */
async function* candidates(
  call: Call,
  filter: Filter,
  fromId: string | undefined,
): AsyncGenerator<{ messages: DeliveryRecord[]; lastId?: string }> {
  const { services, projectId, query } = call;
  const ids = query.all("messageIds") ?? query.all("messageId");
  const named = await readMessages(
    call,
    ids?.filter((id) => id <= (fromId ?? id)) ?? (fromId ? [fromId] : []),
  );
  yield { messages: named.sort((a, b) => compareText(b.id, a.id)) };
  if (ids) return;
  const after = encodeCursor(fromId) ?? undefined;
  for await (const page of scanTriggers(services, projectId, { tag: filter.tag }, after, PAGE_SIZE))
    yield {
      messages: messagesAmong(call, page.matches),
      lastId: decodeCursor(page.nextCursor ?? undefined, () => true),
    };
}

async function entryView(
  call: Call,
  message: DeliveryRecord,
  body: Buffer,
  { failure, ...entry }: LogEntry,
): Promise<Shown> {
  const fields = messageFields(call, message);
  const response = failure && (await shownResponse(call, failure.response));
  const view = {
    ...fields,
    ...entry,
    body: body.toString("base64") || undefined,
    timeout: message.definition.requestTimeoutSeconds,
    error: failure && (failure.errorMessage ?? `HTTP ${response?.status}`),
    responseStatus: response?.status,
    responseHeader: response?.header,
    responseBody: response?.body.toString("base64") || undefined,
    // As the Python SDK and QStash's documentation spell them.
    retryDelayExpr: fields.retryDelayExpression,
    callbackHeaders: fields.callbackHeader,
    failureCallbackHeaders: fields.failureCallbackHeader,
    responseHeaders: response?.header,
  };
  return view;
}

async function readLog(call: Call): Promise<{ shown: Shown[]; position?: string }> {
  const { services, query } = call;
  const [filter, states] = [filterOf(call), statesIn(call)];
  const count = Math.min(query.number("count", 1) ?? COUNT.usual, COUNT.most);
  const [, fromId, left] =
    POSITION.exec(decodeCursor(query.one("cursor"), (text) => POSITION.test(text)) ?? "") ?? [];
  const isByIds = query.all("messageIds") !== undefined;
  const shown: Shown[] = [];
  let bytes = 0;
  for await (const { messages, lastId } of candidates(call, filter, fromId)) {
    for (const message of messages.filter((each) => isByIds || filter.matches(each))) {
      const executions = await readExecutionsOf(services, message, {
        beforeAttempt: Infinity,
        limit: MOST_ATTEMPTS,
      });
      const all = logEntriesOf(
        message,
        executions.map(({ execution }) => execution),
      );
      const entries = message.id === fromId ? all.slice(Math.max(0, all.length - Number(left))) : all;
      let body: Buffer | undefined;
      for (const [at, entry] of entries.entries()) {
        if (!filter.isInPeriod(entry.time) || !(states?.includes(entry.state) ?? true)) continue;
        body ??= await shownBody(call, message.definition);
        const view = await entryView(call, message, body, entry);
        bytes += sizeOf(view);
        if (shown.length >= count || (bytes > MOST_REPLY_BYTES && shown.length > 0))
          return { shown, position: `${message.id}:${entries.length - at}` };
        shown.push(view);
      }
      if (services.clock.now() >= call.stopAt) return { shown, position: `${message.id}:0` };
    }
    if (lastId && services.clock.now() >= call.stopAt) return { shown, position: `${lastId}:0` };
  }
  return { shown };
}

const listing = (name: string): Route => ({
  access: "read",
  parameters: [...FILTER_PARAMETERS, "messageIds", "state"],
  async answer(call) {
    const { shown, position } = await readLog(call);
    return { [name]: shown.sort((a, b) => b.time - a.time), cursor: encodeCursor(position) ?? undefined };
  },
});

export const LOG_ROUTES: Routes = { "GET /events": listing("events"), "GET /logs": listing("logs") };
