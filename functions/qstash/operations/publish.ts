import * as v from "valibot";
import { MAX_ITEMS } from "../../../shared/contract/size-limits.ts";
import { asBytes } from "../../../shared/http/incoming-request.ts";
import { refuse } from "../../../shared/rules/refusal.ts";
import { mapConcurrently } from "../../../shared/runtime/concurrency.ts";
import { isRefusal } from "../../../shared/runtime/errors.ts";
import { withTimings } from "../../../shared/scheduling/submissions.ts";
import { type Call, Reply, type Routes } from "../http/route.ts";
import { jsonBody, parsed } from "../http/values.ts";
import { endpointsOf, type Given, givenInCall, isUrl } from "../publishing/destination.ts";
import { dueAtOf, identityOf, inputOf } from "../publishing/message.ts";
import { Options } from "../publishing/options.ts";
import { type Message, type Published, storeMessages } from "../publishing/store-messages.ts";
import { shownUrl } from "../reading/views.ts";

const ITEMS_AT_ONCE = 25;

const BatchItem = v.object({
  destination: v.string(),
  headers: v.nullish(v.record(v.string(), v.string())),
  body: v.nullish(v.string()),
  queue: v.nullish(v.string()),
});

async function messagesOf(call: Call, given: Given, now: number): Promise<Message[]> {
  const options = Options.checked(given.headers);
  options.refuseAny(["Cron", "Schedule-Id", "Queue-Name"], "is supported only for a schedule");
  const scheduledAt = dueAtOf(options, now);
  return (await endpointsOf(call, given.destination)).map((endpoint) => {
    const input = inputOf(call, given, options, endpoint, scheduledAt);
    // So that a time too far ahead fails its own item of a batch, and no other.
    withTimings([input], now);
    return { input, identity: identityOf(options, input) };
  });
}

/** An array for a URL group. */
function replyOf(call: Call, { destination }: Given, messages: Message[], published: Published[]): unknown {
  if (isUrl(destination)) return { ...published[0], url: messages[0]?.input.request.url };
  return messages.map(({ input }, at) => ({ ...published[at], url: shownUrl(call, input.request.url) }));
}

async function publish(call: Call, given: Given): Promise<Reply> {
  const messages = await messagesOf(call, given, call.services.clock.now());
  const published = await storeMessages(call, messages);
  const status = published.every(({ deduplicated }) => deduplicated) ? 202 : 200;
  return new Reply(status, replyOf(call, given, messages, published));
}

function givenInItem(item: unknown): Given {
  const { destination, headers, body, queue } = parsed(BatchItem, item);
  return {
    destination,
    headers: Object.entries(headers ?? {}).map(([name, value]) => [name, asBytes(value)]),
    body: Buffer.from(body ?? ""),
    queueName: queue || undefined,
  };
}

async function publishBatch(call: Call): Promise<unknown[]> {
  const items = jsonBody(v.array(v.unknown()), call.request);
  if (items.length > MAX_ITEMS) refuse(`A batch can have at most ${MAX_ITEMS} messages`);
  const now = call.services.clock.now();
  const checked = await mapConcurrently(items, ITEMS_AT_ONCE, async (item) => {
    try {
      const given = givenInItem(item);
      return { given, messages: await messagesOf(call, given, now) };
    } catch (error) {
      if (!(error instanceof Error && isRefusal(error))) throw error;
      return { error: error.message, messages: [] };
    }
  });
  const published = await storeMessages(
    call,
    checked.flatMap(({ messages }) => messages),
  );
  return checked.map(({ given, messages, error }) =>
    given ? replyOf(call, given, messages, published.splice(0, messages.length)) : { error },
  );
}

export const PUBLISH_ROUTES: Routes = {
  "POST /publish/{destination}": { access: "publish", answer: (call) => publish(call, givenInCall(call)) },
  "POST /enqueue/{name}/{destination}": {
    access: "publish",
    answer: (call) => publish(call, { ...givenInCall(call), queueName: call.name }),
  },
  "POST /batch": { access: "publish", answer: publishBatch },
};
