import { createHmac } from "node:crypto";
import type { CallOptions, ProjectClient } from "../support/project-client.ts";
import { TARGET_ORIGIN } from "../support/scripted-target.ts";
import { createWorld, ok, type WorldOptions } from "../support/world.ts";

type Headers = Record<string, string>;

const prefixed = (options: Headers): Headers =>
  Object.fromEntries(Object.entries(options).map(([name, value]) => [`Upstash-${name}`, value]));

export const urlOf = (destination: string) =>
  destination.startsWith("/") ? TARGET_ORIGIN + destination : destination;

/** QStash's calls by HTTP, with one key. Options are headers without their `Upstash-`. */
export function qstashClient({ api, apiKey }: Pick<ProjectClient, "api" | "apiKey">) {
  const call = (method: string, path: string, { headers, ...rest }: CallOptions = {}) =>
    api(method, `/qstash/v2${path}`, {
      ...rest,
      headers: { "ttr-api-key": undefined, authorization: `Bearer ${apiKey}`, ...headers },
    });
  const post = (path: string, destination: string, options: Headers = {}, body: string | Buffer = "") =>
    call("POST", `${path}/${urlOf(destination)}`, { headers: prefixed(options), body });
  const idOf = async (reply): Promise<string> => (await ok(reply)).messageId;
  return {
    call,
    post,
    get: (path: string) => ok(call("GET", path)),
    publish: (destination: string, options?: Headers, body?: string | Buffer) =>
      idOf(post("/publish", destination, options, body)),
    enqueue: (queue: string, destination: string, options?: Headers, body?: string) =>
      idOf(post(`/enqueue/${queue}`, destination, options, body)),
    batch: (items: { destination: string; options?: Headers; body?: string; queue?: string }[]) =>
      ok(
        call("POST", "/batch", {
          json: items.map(({ destination, options = {}, ...rest }) => ({
            destination: urlOf(destination),
            headers: prefixed(options),
            ...rest,
          })),
        }),
      ),
  };
}

export async function qstashWorld(options?: WorldOptions) {
  const world = await createWorld(options);
  const withRole = async (role: string) =>
    qstashClient(
      world.withKey((await ok(world.api("POST", "/keys", { json: { name: role, role } }))).apiKey),
    );
  const secondsOf = (path: string) =>
    world.target.arrivalsAt(path).map(({ at }) => Math.floor((at - world.start) / 1000));
  return { world, q: qstashClient(world), withRole, secondsOf };
}

/** Undefined unless the key has signed it. */
export function claimsOf(token: string | undefined, key: string) {
  const [head, claims, signature] = token?.split(".") ?? [];
  const isSigned = signature === createHmac("sha256", key).update(`${head}.${claims}`).digest("base64url");
  return isSigned ? JSON.parse(Buffer.from(claims, "base64url").toString()) : undefined;
}
