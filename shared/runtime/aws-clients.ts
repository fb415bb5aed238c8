import { DynamoDBClient, type DynamoDBClientConfig } from "@aws-sdk/client-dynamodb";
import type { ECSClient } from "@aws-sdk/client-ecs";
import type { LambdaClient } from "@aws-sdk/client-lambda";
import type { SchedulerClient } from "@aws-sdk/client-scheduler";
import { SQSClient } from "@aws-sdk/client-sqs";
import type { STSClient } from "@aws-sdk/client-sts";
import { DynamoDBDocumentClient } from "@aws-sdk/lib-dynamodb";
import { isOverload, isUnanswered } from "./aws-failures.ts";
import { AwsSockets } from "./aws-sockets.ts";
import { type Clock, systemClock } from "./clock.ts";

export type AwsService = "dynamodb" | "sqs" | "scheduler" | "lambda" | "ecs" | "sts";

export type ClientConfig = Pick<
  DynamoDBClientConfig,
  "region" | "credentials" | "requestHandler" | "maxAttempts" | "retryStrategy"
> & { endpoint?: string };

export type AwsClients = ReturnType<typeof createAwsClients>;

/** Looks to the SDK like a retry that cost its whole quota, so that reporting its success fills the quota up. */
const WHOLE_QUOTA = { getRetryCount: () => 0, getRetryDelay: () => 0, getRetryCost: () => Infinity };

type Client = DynamoDBClient | SQSClient | SchedulerClient | LambdaClient | ECSClient | STSClient;

/** Looks after each single try of the client's calls, inside the SDK's own retries. */
function tended<C extends Client>(client: C, sockets: AwsSockets, onOverload?: () => void): C {
  const { middlewareStack, config } = client as DynamoDBClient;
  middlewareStack.add(
    (next) => async (call) => {
      sockets.closeIdle();
      try {
        return await next(call);
      } catch (error) {
        // Where one pooled socket was dead the others are too, and there can be more of them than retries.
        if (isUnanswered(error)) sockets.closeIdle(0);
        if (isOverload(error)) onOverload?.();
        // The quota ends after 100 throttled calls, which is one batch, and then no call would be repeated.
        const strategy = await config.retryStrategy();
        if ("recordSuccess" in strategy) strategy.recordSuccess(WHOLE_QUOTA);
        throw error;
      }
    },
    { name: "tendTries", step: "finalizeRequest", priority: "low" },
  );
  return client;
}

/** On AWS the SDK's own defaults apply; `configOf` points the clients at other endpoints. */
export function createAwsClients(
  configOf: (service: AwsService) => ClientConfig = () => ({}),
  clock: Clock = systemClock,
) {
  let tableOverloadedAt = -Infinity;
  const config = (service: AwsService, { httpAgent, httpsAgent }: AwsSockets): ClientConfig => ({
    requestHandler: {
      httpAgent,
      httpsAgent,
      connectionTimeout: 10_000,
      // By default the SDK waits for ever on a dead socket. This outlasts the long lane's 10 s poll.
      socketTimeout: service === "sqs" ? 15_000 : 5_000,
    },
    ...configOf(service),
  });
  const client = <C extends Client>(service: AwsService, create: (config: ClientConfig) => C): C => {
    const sockets = new AwsSockets(clock);
    return tended(create(config(service, sockets)), sockets);
  };
  const lazy = <C extends Client>(
    service: AwsService,
    load: () => Promise<new (config: ClientConfig) => C>,
  ) => {
    let loaded: Promise<C> | undefined;
    return () => (loaded ??= load().then((Loaded) => client(service, (given) => new Loaded(given))));
  };
  const tableSockets = new AwsSockets(clock);
  const table = (own: DynamoDBClientConfig = {}): DynamoDBClient =>
    tended(new DynamoDBClient({ ...config("dynamodb", tableSockets), ...own }), tableSockets, () => {
      tableOverloadedAt = clock.now();
    });
  const documents = (plain: DynamoDBClient): DynamoDBDocumentClient =>
    DynamoDBDocumentClient.from(plain, { marshallOptions: { removeUndefinedValues: true } });
  return {
    dynamo: documents(table()),
    /** Never repeats a call: for writes that carry no condition and so are unsafe to repeat. */
    dynamoOnce: documents(table({ maxAttempts: 1, retryStrategy: undefined })),
    /** For the hottest write: it takes half the CPU of a document client, which rebuilds its middleware for each call. */
    dynamoPlain: table({ cacheMiddleware: true }),
    /** Whether DynamoDB has lately throttled or failed a try of any call, even one that then succeeded. */
    wasTableOverloaded: (withinMs: number) => clock.now() - tableOverloadedAt < withinMs,
    sqs: client("sqs", (given) => new SQSClient({ ...given, cacheMiddleware: true })),
    // The clients that few invocations need are loaded on first use, to keep cold starts short.
    scheduler: lazy("scheduler", async () => (await import("@aws-sdk/client-scheduler")).SchedulerClient),
    lambda: lazy("lambda", async () => (await import("@aws-sdk/client-lambda")).LambdaClient),
    ecs: lazy("ecs", async () => (await import("@aws-sdk/client-ecs")).ECSClient),
    sts: lazy("sts", async () => (await import("@aws-sdk/client-sts")).STSClient),
  };
}
