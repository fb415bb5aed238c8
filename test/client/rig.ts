import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { afterAll, beforeAll } from "vitest";
import { Duecall } from "../../lib/client/index.ts";
import { connectToLocalServer } from "../../lib/local/connection.ts";
import { listenOnLoopback } from "../../lib/local/loopback.ts";
import { createProject } from "../../shared/projects/projects.ts";
import { cleanUpDevServers, eventually, startDevServer } from "../local/dev-server.ts";

/** Keeps each request whole. It answers with the status and text in the query, or 200 "ok". `hex` gives text that is not masked as an echo. */
export async function startRecordingTarget() {
  const requests = [];
  const listener = await listenOnLoopback(
    createServer(async (request, response) => {
      const { pathname, searchParams } = new URL(request.url, "http://target");
      const { method, rawHeaders, headers } = request;
      const fromHex = Buffer.from(searchParams.get("hex") ?? "", "hex").toString();
      requests.push({ method, path: pathname, rawHeaders, headers, body: await buffer(request) });
      response
        .writeHead(Number(searchParams.get("status") ?? 200))
        .end((searchParams.get("text") ?? (fromHex || "ok")).padEnd(Number(searchParams.get("bytes"))));
    }),
  );
  const requestTo = (path: string) => eventually(() => requests.find((request) => request.path === path));
  return { ...listener, requests, requestTo };
}

/** One local server and one target for a test file. Each test takes a project of its own. */
export function useLocalServer() {
  const rig = {
    server: undefined,
    target: undefined,
    async newProject(quota?: number) {
      const services = await connectToLocalServer(rig.server.dataDirectory);
      const { apiKey } = await createProject(services, { name: "test", quota });
      const { url } = rig.server;
      return { url, apiKey, duecall: new Duecall({ url, apiKey }) };
    },
  };
  beforeAll(async () => {
    [rig.server, rig.target] = await Promise.all([startDevServer(), startRecordingTarget()]);
  });
  afterAll(async () => {
    await cleanUpDevServers();
    await rig.target?.stop();
  });
  return rig;
}

export async function all<Item>(items: AsyncIterable<Item>) {
  const collected: Item[] = [];
  for await (const item of items) collected.push(item);
  return collected;
}

export function finished(duecall: Duecall, id: string, attempts = 1) {
  return eventually(async () => {
    const trigger = await duecall.triggers.get(id);
    return trigger.status === "completed" && trigger.attempts === attempts && trigger;
  });
}
