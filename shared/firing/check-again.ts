import { isDeepStrictEqual } from "node:util";
import { isStricter, limitsAt } from "../limits/tag-limits.ts";
import { heedsAnswers, holdUnder } from "../model/hold.ts";
import type { Config } from "../projects/config.ts";
import { CONFIG_FRESH_MS, SEND_WITHIN_MS } from "../rules/timings/gates.ts";
import { allFinished } from "../runtime/concurrency.ts";
import { secretsFor } from "../sending/signing.ts";
import { readGates } from "../store/gates.ts";
import { persevere } from "../store/races.ts";
import { dueTriggerOf } from "../waiting/due-triggers.ts";
import type { Attempt } from "./attempt.ts";
import type { Invocation } from "./invocation.ts";

/** For this long after its gates let it through, a request counts as under way when another gets a 429. */
const UNDER_WAY_MS = 250;

/** Only a change that bears on this request counts, or a stream of others would keep it back for ever. */
async function isOutdated(invocation: Invocation, { pending, config }: Attempt): Promise<boolean> {
  if (invocation.services.clock.now() - config.readAt <= CONFIG_FRESH_MS) return false;
  const { url, tags, qstash } = pending.definition;
  const current = await invocation.configOf(pending.projectId).recent(tags);
  if (current.index === config.index && current.head.version === config.head.version) return false;
  const signedWith = ({ signingSecrets, head }: Config): string | undefined =>
    qstash ? head.qstashKeys?.current : secretsFor(url, signingSecrets).join();
  const { gates, settings } = dueTriggerOf(current, pending);
  return (
    !isDeepStrictEqual(settings, dueTriggerOf(config, pending).settings) ||
    gates.some((tag) => isStricter(limitsAt(current, tag), limitsAt(config, tag))) ||
    signedWith(current) !== signedWith(config) ||
    current.head.secretOwners?.length !== config.head.secretOwners?.length
  );
}

async function isHeld(
  { services }: Invocation,
  { pending, config, notBefore, permits }: Attempt,
): Promise<boolean> {
  const grantedAt = Math.min(...permits.map(({ sendBy }) => sendBy)) - SEND_WITHIN_MS;
  if (services.clock.now() - grantedAt <= UNDER_WAY_MS) return false;
  const tags = pending.definition.tags.filter((tag) => heedsAnswers(limitsAt(config, tag)));
  const gates = await persevere(services, () => readGates(services, pending.projectId, tags));
  const leavesAt = Math.max(services.clock.now(), notBefore);
  return gates.some((gate) => (holdUnder(gate, limitsAt(config, gate.tag))?.until ?? 0) > leavesAt);
}

/**
 * A claim, a token or a connection can take longer than pauses, policies, secrets and holds may be trusted.
 * If they have changed, or can't be read, the trigger applies again. A prompt request costs no AWS call here.
 */
export function isStillAllowed(invocation: Invocation, attempt: Attempt): Promise<boolean> {
  return allFinished([isOutdated(invocation, attempt), isHeld(invocation, attempt)]).then(
    (objections) => !objections.includes(true),
    () => false,
  );
}
