import { createHandler as createApi } from "../../functions/api/handler.ts";
import { createHandler as createDispatcher } from "../../functions/dispatcher/handler.ts";
import { createHandler as createExecutor } from "../../functions/executor/handler.ts";
import { runLongLane } from "../../functions/executor/long-lane.ts";
import { createHandler as createQStash } from "../../functions/qstash/handler.ts";
import { createHandler as createSchedule } from "../../functions/schedule/handler.ts";
import { createHandler as createSweeper } from "../../functions/sweeper/handler.ts";
import type { HandlerFactories } from "./deployment.ts";

export const REAL_HANDLERS: HandlerFactories = {
  schedule: (services) => createSchedule(services),
  api: (services) => createApi(services),
  qstash: (services) => createQStash(services),
  dispatcher: (services) => createDispatcher(services),
  executor: createExecutor,
  sweeper: (services) => createSweeper(services),
  "long-lane": (services, openSender, stop) => () => runLongLane(services, stop, openSender),
};
