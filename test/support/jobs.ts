/** A job's worker, which has the request's URL and no API key. */
import type { Arrival } from "./scripted-target.ts";
import type { World } from "./world.ts";

export const ackPathOf = ({ headers }: Arrival) => new URL(headers["duecall-ack-url"]).pathname;

export const ack = (world: World, job: Arrival, fields = {}) =>
  world.withKey(undefined).api("POST", ackPathOf(job), { json: { outcome: "succeeded", ...fields } });

export const heartbeat = (world: World, job: Arrival, progress?: unknown) =>
  world
    .withKey(undefined)
    .api("POST", `${ackPathOf(job)}/heartbeat`, progress === undefined ? {} : { json: { progress } });
