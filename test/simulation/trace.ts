import { unmarshall } from "@aws-sdk/util-dynamodb";
import type { World } from "../support/world.ts";
import type { Ledger } from "./ledger.ts";

const UNTOLD = new Set(["projectId", "createdAt", "content", "listing", "reply", "headers", "body"]);

const withoutBodies = (name: string, value: unknown) => (name.startsWith("body") ? undefined : value);

function describeRecord(doc: string) {
  const record = JSON.parse(doc);
  const shown = { ...record, definition: record.definition?.url && new URL(record.definition.url).pathname };
  return JSON.stringify(shown, (name, value) => (UNTOLD.has(name) ? undefined : value)).replaceAll('"', "");
}

function describeInput({ service, input }) {
  if (service !== "dynamodb") return JSON.stringify(input.Entries ?? input.Payload ?? input.Target ?? input);
  const [batch] = Object.values(input.RequestItems ?? {});
  const items = batch?.Keys ?? batch?.map((each) => each.PutRequest?.Item ?? each.DeleteRequest.Key);
  return (items ?? [input.Item ?? input.Key ?? input.ExpressionAttributeValues])
    .map((item) => unmarshall(item))
    .map(({ pk, sk, dueAt, doc, bytes: _bytes, ...rest }) =>
      (pk ? [pk, sk, dueAt && `due ${dueAt}`, doc && describeRecord(doc)] : Object.values(rest)).join(" "),
    )
    .join(" | ");
}

/** All that happened, one line each, in order. Times are milliseconds from the start, and ids are cut to their last six digits. */
export function traceOf(world: World, ledger: Ledger) {
  const events = [
    ...ledger.operations.map(
      ({ kind, triggerId, customKey, json, definitions = [], startedAt, endedAt, reply }) => [
        startedAt,
        `client ${kind} ${triggerId ?? customKey ?? ""} ${JSON.stringify(json ?? definitions.map(({ item }) => item), withoutBodies)}` +
          ` -> ${reply?.status} at ${endedAt} ${reply?.text}`,
      ],
    ),
    ...world.invocations.flatMap(({ instance, startedAt, endedAt = Infinity, outcome }) => [
      [startedAt, `${instance} begins`],
      [endedAt, `${instance} ${outcome}`],
    ]),
    ...world.calls.map((call) => [
      call.tookEffectAt ?? call.at,
      [call.instance, call.operation, call.fault?.toUpperCase(), call.error, describeInput(call)]
        .filter(Boolean)
        .join(" "),
    ]),
    ...world.target.arrivals.map(({ at, instance, path, headers, status, endedAt }) => [
      at,
      `${instance} SENDS ${path} ${headers["webhook-id"]} -> ${status} at ${endedAt}`,
    ]),
    ...world.logs
      .filter(({ level }) => level !== "info")
      .map(({ at, instance, message, error = "" }) => [at, `${instance} logs ${message} ${error}`]),
  ];
  const fromStart = (time: string) => String(Number(time) - world.start);
  return events
    .sort(([a], [b]) => a - b)
    .map(([at, text]) => `${at} ${text}`.replace(/\b18\d{11}\b/g, fromStart))
    .map((line) =>
      line.replaceAll(`${world.projectId}#`, "").replace(/[\da-f-]{30}([\da-f]{6})(?![\da-f-])/g, "$1"),
    );
}
