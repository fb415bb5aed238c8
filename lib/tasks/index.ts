export { forLambda, forNode, type LambdaEvent, type LambdaResult } from "./adaptors.ts";
export { NonRetryableError } from "./attempt.ts";
export { createHandler, type Handler, type HandlerOptions } from "./handler.ts";
export { SignatureError, type SignatureOptions, type SignedRequest, verifySignature } from "./signature.ts";
export {
  createTasks,
  type Task,
  type TaskContext,
  type TaskDefinition,
  type TaskOptions,
  type TaskSettings,
  type Tasks,
} from "./task.ts";
