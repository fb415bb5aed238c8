import type { TagPolicy, TagStatus } from "../contract/replies.ts";
import { conditional, Endpoints, segment } from "./transport.ts";
import type {
  CallOptions,
  ConditionalOptions,
  Listing,
  ListOptions,
  NewPolicy,
  PolicyChange,
} from "./types.ts";

export class Policies extends Endpoints {
  /** Newest first, in each 5,000. With `tag`, only those that the tag or pattern covers. */
  list({ tag, ...options }: CallOptions & { tag?: string } = {}): Listing<TagPolicy> {
    return this.transport.list("/tag-policies", "tagPolicies", { tag }, options);
  }

  /** The policy of just that tag or pattern, if it has one. */
  async find(tag: string, options?: CallOptions): Promise<TagPolicy | undefined> {
    const { items } = await this.list({ ...options, tag }).page();
    return items.find((policy) => policy.tag === tag.trim());
  }

  /** Creates the tag's policy, or replaces it whole. */
  put(policy: NewPolicy, options?: ConditionalOptions): Promise<TagPolicy> {
    const call = { ...conditional(options), json: policy };
    return this.transport.one("tagPolicy", "POST", "/tag-policies", call);
  }

  /** Changes only the settings given; `null` clears one. */
  async update(id: string, change: PolicyChange, options?: ConditionalOptions): Promise<TagPolicy> {
    const call = { ...conditional(options), json: change };
    return this.transport.one("tagPolicy", "PUT", `/tag-policies/${segment(id)}`, call);
  }

  async delete(id: string, options?: ConditionalOptions): Promise<void> {
    await this.transport.delete(`/tag-policies/${segment(id)}`, conditional(options));
  }
}

export class Tags extends Endpoints {
  /** The policy that applies to a tag, and how much of each limit is in use. */
  async get(tag: string, options?: CallOptions): Promise<TagStatus> {
    return this.transport.call("GET", `/tags/${segment(tag)}`, options);
  }

  /** Lets the waiters of a tag that a 429 or its breaker holds go, without a probe. */
  async releaseHold(tag: string, options?: CallOptions): Promise<void> {
    await this.transport.call("DELETE", `/tags/${segment(tag)}/hold`, options);
  }

  /** The tags that are held, or have triggers waiting. */
  list(options?: ListOptions): Listing<TagStatus> {
    return this.transport.list("/tags", "tags", {}, options);
  }
}
