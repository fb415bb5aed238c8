import type { QStashKeys } from "../contract/qstash-keys.ts";
import { Endpoints } from "./transport.ts";
import type { CallOptions } from "./types.ts";

/** The keys that sign messages of QStash's protocol. These need an admin key. */
export class QStashSigningKeys extends Endpoints {
  get(options?: CallOptions): Promise<QStashKeys> {
    return this.transport.call("GET", "/qstash-keys", options);
  }

  put(keys: QStashKeys, options?: CallOptions): Promise<QStashKeys> {
    return this.transport.call("PUT", "/qstash-keys", { ...options, json: keys });
  }
}
