import { setFlagsFromString } from "node:v8";
import { systemClock as clock } from "../../shared/runtime/clock.ts";
import { errorFields } from "../../shared/runtime/telemetry.ts";
import { LOCAL_TARGET_RANGES } from "../../shared/sending/target-guard.ts";
import { BackgroundWork } from "./background-work.ts";
import { createConsoleLog } from "./console-log.ts";
import { dataFolderAt } from "./data-folder.ts";
import { ECHO_PATH, echoTarget } from "./echo-target.ts";
import { startEngines } from "./engines/engines.ts";
import { createHttpServer, type Gateway, gatewayListener, type RequestListener } from "./gateway/gateway.ts";
import { type Listener, listenOnLoopback } from "./loopback.ts";
import { testClockOf } from "./test-clock/folder-clock.ts";

/** How long attempts in flight get to finish. Longer ones show as interrupted after the next start. */
const STOP_GRACE_MS = 3000;

export interface LocalServerOptions {
  /** 0 picks a free one. */
  port: number;
  dataDirectory: string;
  /** Such as `/v1`. */
  basePath?: string;
  publicTargetsOnly?: boolean;
  /** Serve `POST /local/clock`. */
  testClock?: boolean;
  /** The time at which a new folder's test clock begins. */
  testClockStart?: string;
  /** Takes each line of the log. @default console.error */
  print?: (line: string) => void;
}

export interface LocalServer {
  /** Ends in the base path. */
  url: string;
  apiKey: string;
  /** The built-in target. */
  echoUrl: string;
  stop(): Promise<void>;
}

async function listen(port: number, listener: RequestListener): Promise<Listener> {
  try {
    return await listenOnLoopback(createHttpServer(listener), port);
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const problem = code === "EADDRINUSE" ? "is already in use" : `cannot be used (${message})`;
    throw new Error(`Port ${port} ${problem}. Choose another with --port, or 0 for any free one.`, { cause });
  }
}

/** All of Duecall in this process, on loopback, with no AWS account. */
export async function startLocalServer(options: LocalServerOptions): Promise<LocalServer> {
  const { basePath = "", print = console.error } = options;
  process.env.AWS_EC2_METADATA_DISABLED = "true";
  // With much memory at hand, V8 lets a heap grow fourfold between collections, which takes a large burst to 1 GB.
  setFlagsFromString("--heap-growing-percent=80");
  const folder = dataFolderAt(options.dataDirectory);
  folder.create();
  const testClock = testClockOf(folder, options);
  // The engines' thread loads its code while this one loads the handlers.
  const [engines, { createDeployment }, { adminKeyOf }, { routeToClock }, { finishFirstPass }] =
    await Promise.all([
      startEngines(folder),
      import("./deployment.ts"),
      import("./admin-key.ts"),
      import("./test-clock/clock-route.ts"),
      import("../../shared/migrations/index-old-triggers.ts"),
    ]);
  const log = createConsoleLog(print);
  const work = new BackgroundWork(clock, log);
  try {
    const deployment = await createDeployment({
      folder,
      engines,
      work,
      log,
      allowedTargetRanges: options.publicTargetsOnly ? "" : LOCAL_TARGET_RANGES,
      dynamoDbUrl: process.env.AWS_ENDPOINT_URL_DYNAMODB || undefined,
      testClock,
    });
    await finishFirstPass(deployment.services);
    const apiKey = await adminKeyOf(folder, deployment.services);
    const echo = echoTarget(print);
    const gateway: Gateway = {
      basePath,
      clock,
      invoke: ({ functionName, event }) => deployment.functions[functionName](event),
      onError: (error) => log.error("A request failed", errorFields(error)),
    };
    const api = gatewayListener(gateway);
    const clockRoute =
      testClock && routeToClock(gateway, { clock: testClock, deployment, folder, stop: work.stopSignal });
    const listener = await listen(options.port, async (request, response) => {
      const path = request.url?.split("?")[0];
      if (path === ECHO_PATH) return echo(request, response);
      if (work.stopSignal.aborted) return void response.destroy();
      const answer = clockRoute && path === clockRoute.path ? clockRoute.listener : api;
      return work.track("A request", answer(request, response));
    });
    folder.write("running", deployment.table);
    deployment.startFiring(listener.url + basePath);

    let stopped: Promise<void> | undefined;
    const stop = async (): Promise<void> => {
      folder.remove("running");
      if (!(await work.stop(STOP_GRACE_MS))) {
        log.warn("Stopped with attempts in flight. Once their timeouts pass, they will show as interrupted");
      }
      await Promise.all([engines.stop(), listener.stop()]);
    };
    return {
      url: listener.url + basePath,
      apiKey,
      echoUrl: listener.url + ECHO_PATH,
      stop: () => (stopped ??= stop()),
    };
  } catch (error) {
    await engines.stop();
    throw error;
  }
}
