import { asBytes } from "../../../shared/http/incoming-request.ts";
import type { QStashMessage } from "../../../shared/model/qstash.ts";
import { refuse } from "../../../shared/rules/refusal.ts";
import type { HeaderList } from "../../../shared/rules/trigger-input.ts";
import { checkTargetUrl } from "../../../shared/sending/target-url.ts";
import { readUrlGroup } from "../../../shared/store/qstash-items.ts";
import type { Call } from "../http/route.ts";
import { checkedName, notFound, percentDecoded } from "../http/values.ts";

const IS_URL = /^\s*https?:\/\//i;

/** One message as a call or an item of a batch gives it. */
export interface Given {
  destination: string;
  headers: HeaderList;
  body: Buffer;
  queueName?: string;
}

export type Endpoint = { url: string } & Pick<QStashMessage, "topicName" | "endpointName" | "hidesUrl">;

/** API Gateway hands over a query decoded, so it is spelt anew. A destination that is escaped as a whole stays exact. */
export function givenInCall({ destination: written, query, request }: Call): Given {
  const isOption = ([name]: [string, string]): boolean => name.toLowerCase().startsWith("upstash-");
  const pairs = query.entries.flatMap(([name, values]) =>
    values.map((value): [string, string] => [name, value]),
  );
  const own = pairs.filter((pair) => !isOption(pair)).map((pair) => pair.map(encodeURIComponent).join("="));
  const start = /^https?%3A/i.test(written) ? percentDecoded(written) : written;
  const isInHeaders = (name: string): boolean =>
    request.headers.some(([other]) => other.toLowerCase() === name.toLowerCase());
  const options = pairs.filter((pair) => isOption(pair) && !isInHeaders(pair[0]));
  return {
    destination: own.length > 0 ? `${start}${start.includes("?") ? "&" : "?"}${own.join("&")}` : start,
    headers: [
      ...request.headers,
      ...options.map(([name, value]): [string, string] => [name, asBytes(value)]),
    ],
    body: request.body,
  };
}

export function isUrl(destination: string): boolean {
  return IS_URL.test(destination);
}

/** A URL, or each endpoint of a URL group. */
export async function endpointsOf(
  { services, projectId, guard, isAdmin }: Call,
  destination: string,
): Promise<Endpoint[]> {
  if (isUrl(destination)) return [{ url: checkTargetUrl(destination, guard, "The destination") }];
  if (destination.startsWith("api/llm")) refuse("The destination api/llm is not supported");
  if (/[:/?]/.test(destination))
    refuse("The destination must begin with http:// or https://, or be the name of a URL group");
  const topicName = checkedName(destination, "A URL group's name");
  const { endpoints } =
    (await readUrlGroup(services, projectId, topicName)) ?? notFound("URL group", topicName);
  return endpoints.map(({ url, name }) => ({
    url,
    topicName,
    endpointName: name,
    ...(!isAdmin && { hidesUrl: true }),
  }));
}
