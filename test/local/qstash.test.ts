import { afterAll } from "vitest";
import { testSdk } from "../qstash/sdk-flows.ts";
import { cleanUpDevServers, startDevServer } from "./dev-server.ts";

afterAll(cleanUpDevServers);
afterAll(await testSdk(await startDevServer()));
