import type { Page } from "../../shared/contract/paging.ts";

/** Lambda returns at most 6 MB, and this leaves room for the rest of the result. */
const MAX_REPLY_BYTES = 5_900_000;

/** The reply is JSON inside the result's JSON, where one control character takes seven bytes. */
function fits(reply: object): boolean {
  return Buffer.byteLength(JSON.stringify(JSON.stringify(reply))) <= MAX_REPLY_BYTES;
}

/** Reads a shorter page for as long as the reply would be too large. */
export async function pageThatFits<Reply extends object>(
  page: Page,
  read: (page: Page) => Promise<Reply>,
): Promise<Reply> {
  const reply = await read(page);
  if (page.limit === 1 || fits(reply)) return reply;
  return pageThatFits({ ...page, limit: Math.ceil(page.limit / 4) }, read);
}

/** `bodyBase64` always fits, and holds the same bytes. */
export function bodyThatFits<Message extends { body: string | null }>(message: Message): Message {
  return fits(message) ? message : { ...message, body: null };
}
