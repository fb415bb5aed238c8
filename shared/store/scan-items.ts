import { ScanCommand } from "@aws-sdk/lib-dynamodb";
import type { Services } from "../runtime/services.ts";
import type { TableItem, TableKey } from "./items.ts";

const ITEMS_PER_PAGE = 500;

/** One page of the whole table, or of the items that mention a text, in no order. No `resumeAfter` means the end. */
export async function scanItems(
  services: Services,
  resumeAfter: TableKey | undefined,
  mentioning?: string,
): Promise<{ items: TableItem[]; resumeAfter?: TableKey }> {
  const narrowing =
    mentioning === undefined
      ? { Limit: ITEMS_PER_PAGE }
      : {
          FilterExpression: "contains(pk, :text) OR contains(#doc, :text)",
          ExpressionAttributeNames: { "#doc": "doc" },
          ExpressionAttributeValues: { ":text": mentioning },
        };
  const page = await services.aws.dynamo.send(
    new ScanCommand({
      TableName: services.settings("tableName"),
      ConsistentRead: true,
      ExclusiveStartKey: resumeAfter,
      ...narrowing,
    }),
  );
  return {
    items: (page.Items ?? []) as TableItem[],
    resumeAfter: page.LastEvaluatedKey as TableKey | undefined,
  };
}
