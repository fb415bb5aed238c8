import * as v from "valibot";
import { refuse } from "../../../shared/rules/refusal.ts";
import { ApiError } from "../../../shared/runtime/errors.ts";
import { checkTargetUrl, maskUrl, parseTarget } from "../../../shared/sending/target-url.ts";
import {
  readUrlGroup,
  readUrlGroups,
  saveUrlGroup,
  type UrlGroup,
} from "../../../shared/store/qstash-items.ts";
import { retryRaces } from "../../../shared/store/races.ts";
import type { Call, Routes } from "../http/route.ts";
import { checkedName, jsonBody, notFound } from "../http/values.ts";
import { endpointsOf } from "../publishing/destination.ts";
import { shownUrl, sizeOf } from "../reading/views.ts";
import { pointAt, schedulesOfGroup } from "../schedules.ts";

type Endpoints = UrlGroup["endpoints"];

/** A group is one item, and its entry in the audit log holds it twice. */
const MOST_GROUP = { endpoints: 1000, bytes: 128 * 1024 };

const EndpointsBody = v.object({
  endpoints: v.pipe(
    v.array(v.object({ url: v.nullish(v.string()), name: v.nullish(v.string()) })),
    v.minLength(1),
    v.maxLength(MOST_GROUP.endpoints),
  ),
});
type Named = v.InferOutput<typeof EndpointsBody>["endpoints"][number];

const nameIn = ({ name }: Call): string => checkedName(name, "A URL group's name");

const without = (endpoints: Endpoints, { url, name }: Named): Endpoints =>
  endpoints.filter((endpoint) => endpoint.url !== url?.trim() && !(name && endpoint.name === name));

function hasNewOrigin(endpoints: Endpoints, before: Endpoints): boolean {
  const known = new Set(before.map(({ url }) => parseTarget(url)?.origin));
  return endpoints.some(({ url }) => !known.has(parseTarget(url)?.origin));
}

function groupView(call: Call, { name, endpoints, createdAt, updatedAt }: UrlGroup): object {
  const shown = endpoints.map((endpoint) => ({ ...endpoint, url: shownUrl(call, endpoint.url) }));
  return { name, endpoints: shown, createdAt, updatedAt };
}

async function changeGroup(
  call: Call,
  mayCreate: boolean,
  change: (current: Endpoints) => Endpoints,
): Promise<void> {
  const { services, projectId, audit } = call;
  const name = nameIn(call);
  const audited = (endpoints: Endpoints): object => ({ endpoints: endpoints.map(({ url }) => maskUrl(url)) });
  const schedules = await schedulesOfGroup(call, name);
  await retryRaces(services, async (isRepeat) => {
    const group = await readUrlGroup(services, projectId, name);
    if (!group && !mayCreate) return isRepeat ? undefined : notFound("URL group", name);
    const endpoints = change(group?.endpoints ?? []);
    if (endpoints.length > MOST_GROUP.endpoints || sizeOf(endpoints) > MOST_GROUP.bytes)
      refuse(`A URL group can have at most ${MOST_GROUP.endpoints} endpoints, in ${MOST_GROUP.bytes} bytes`);
    if (endpoints.length === 0 && schedules.length > 0)
      refuse(
        `The schedule ${schedules[0]?.definition.qstash?.scheduleId} needs this URL group. Delete that first`,
      );
    if (schedules.length > 0 && !call.isAdmin && hasNewOrigin(endpoints, group?.endpoints ?? []))
      throw new ApiError(
        "Forbidden",
        "A schedule's stored secrets would follow this endpoint, so adding it needs an admin key",
      );
    const action = endpoints.length > 0 ? "url-group.set" : "url-group.delete";
    await audit.intend({
      action,
      subject: name,
      from: group && audited(group.endpoints),
      to: audited(endpoints),
    });
    const now = services.clock.now();
    await saveUrlGroup(services, projectId, { name, createdAt: now, ...group, endpoints, updatedAt: now });
  });
  for (const schedule of schedules) await pointAt(call, schedule, await endpointsOf(call, name));
}

export const URL_GROUP_ROUTES: Routes = {
  "POST /topics/{name}/endpoints": {
    access: "change",
    answer(call) {
      const added = jsonBody(EndpointsBody, call.request).endpoints.map(({ url, name }, at) => ({
        url: checkTargetUrl(url ?? "", call.guard, `endpoints.${at}.url`),
        name: name ? checkedName(name, `endpoints.${at}.name`) : undefined,
      }));
      return changeGroup(call, true, (current) =>
        added.reduce((endpoints, endpoint) => [...without(endpoints, endpoint), endpoint], current),
      );
    },
  },
  "DELETE /topics/{name}/endpoints": {
    access: "change",
    answer(call) {
      const { endpoints } = jsonBody(EndpointsBody, call.request);
      if (endpoints.some(({ url, name }) => !url && !name)) refuse("Each endpoint needs a url or a name");
      return changeGroup(call, false, (current) => endpoints.reduce(without, current));
    },
  },
  "GET /topics": {
    access: "read",
    answer: async (call) =>
      (await readUrlGroups(call.services, call.projectId)).map((group) => groupView(call, group)),
  },
  "GET /topics/{name}": {
    access: "read",
    async answer(call) {
      const group = await readUrlGroup(call.services, call.projectId, nameIn(call));
      return groupView(call, group ?? notFound("URL group", call.name));
    },
  },
  "DELETE /topics/{name}": { access: "change", answer: (call) => changeGroup(call, false, () => []) },
};
