import type { Pause } from "../contract/flow-endpoints.ts";
import { checkDates } from "./items.ts";
import { conditional, Endpoints, segment } from "./transport.ts";
import type { CallOptions, ConditionalOptions, Listing, NewPause } from "./types.ts";

export class Pauses extends Endpoints {
  /** Newest first. */
  list(options?: CallOptions): Listing<Pause> {
    return this.transport.list("/pauses", "pauses", {}, options);
  }

  /** Within a second, no attempt starts. The same tag again replaces its pause. */
  async put(pause: NewPause, options?: ConditionalOptions): Promise<Pause> {
    // JSON would leave it out, and so pause everything.
    if ("tag" in pause && pause.tag === undefined)
      throw new TypeError("tag is undefined. To pause the whole project, leave it out");
    checkDates(pause);
    return this.transport.one("pause", "POST", "/pauses", { ...conditional(options), json: pause });
  }

  /** The backlog leaves under its tags' limits. */
  async delete(id: string, options?: ConditionalOptions): Promise<void> {
    await this.transport.delete(`/pauses/${segment(id)}`, conditional(options));
  }
}
