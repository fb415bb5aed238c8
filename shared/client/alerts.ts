import type { AlertAnswer, AlertSettings, NewAlerts } from "../contract/alerts.ts";
import { Endpoints } from "./transport.ts";
import type { CallOptions } from "./types.ts";

/** These need an admin key. */
export class Alerts extends Endpoints {
  /** The URL gets one POST after each minute with bad news. It replaces any other. */
  async put(alerts: NewAlerts, options?: CallOptions): Promise<AlertSettings> {
    return this.transport.one("alerts", "PUT", "/alerts", { ...options, json: alerts });
  }

  /** Null if the project has none. */
  async get(options?: CallOptions): Promise<AlertSettings | null> {
    return this.transport.one("alerts", "GET", "/alerts", options);
  }

  /** Sends one now. It worked if `responseStatus` is 2xx. */
  test(options?: CallOptions): Promise<AlertAnswer> {
    return this.transport.call("POST", "/alerts/test", { ...options, repeat: "doubled" });
  }

  async delete(options?: CallOptions): Promise<void> {
    await this.transport.call("DELETE", "/alerts", options);
  }
}
