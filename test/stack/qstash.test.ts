/** QStash's SDK on what ships: the built bundles, under the template's roles. */
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { afterAll, afterEach, expect } from "vitest";
import { listenOnLoopback } from "../../lib/local/loopback.ts";
import { DuecallStack } from "../../lib/stack/index.ts";
import { testSdk } from "../qstash/sdk-flows.ts";
import { deploy } from "./account/deploy.ts";
import { allowLoopbackTargets } from "./account/target.ts";
import { newApp, synthesize } from "./synthesize.ts";

const account = await deploy(synthesize(new DuecallStack(newApp(), "Duecall")), allowLoopbackTargets);
const gateway = await listenOnLoopback(
  createServer(async (request, response) => {
    const { method, url, headers } = request;
    const { status, text } = await account.call(method, url, { headers, body: await buffer(request) });
    response.writeHead(status).end(text);
  }),
);
const stopTarget = await testSdk({ url: gateway.url, apiKey: account.apiKey });

afterEach(() => expect(account.problems.splice(0)).toEqual([]));
afterAll(() => Promise.all([account.stop(), gateway.stop(), stopTarget()]));
