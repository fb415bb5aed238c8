import type { Preconditions } from "../contract/preconditions.ts";
import type { PauseRecord } from "../model/pause.ts";
import { resolvePauseEnd } from "../rules/periods.ts";
import { checkPolicyTag } from "../rules/policy-values.ts";
import { refuse } from "../rules/refusal.ts";
import { ApiError } from "../runtime/errors.ts";
import { newId } from "../runtime/ids.ts";
import { randomToken } from "../runtime/random.ts";
import type { Services } from "../runtime/services.ts";
import { changeConfig } from "./config.ts";
import { checkPreconditions } from "./preconditions.ts";

const MOST_PAUSES = 1000;

export function putPause(
  services: Services,
  projectId: string,
  wanted: { tag?: string | null; until?: string | null; note?: string | null },
  preconditions: Preconditions,
): Promise<PauseRecord> {
  const now = services.clock.now();
  const tag = wanted.tag ?? undefined;
  if (tag !== undefined) checkPolicyTag(tag, "tag");
  const until = wanted.until ? resolvePauseEnd(wanted.until, now) : undefined;
  const version = randomToken(services.random);
  const created = { id: newId(now, services.random), createdAt: now };

  return changeConfig(services, projectId, ({ pauses }) => {
    const existing = pauses.find((pause) => pause.tag === tag);
    if (existing?.version !== version) checkPreconditions(preconditions, existing, "pause");
    const others = pauses.filter((pause) => pause !== existing);
    if (others.length >= MOST_PAUSES)
      refuse(
        `A project can have at most ${MOST_PAUSES} pauses; a pattern such as customer:* covers any number of tags`,
      );
    const { id, createdAt } = existing ?? created;
    const pause = { id, tag, until, note: wanted.note || undefined, version, createdAt };
    return { content: { pauses: [pause, ...others] }, tags: [tag ?? "*"], result: pause };
  });
}

export function deletePause(
  services: Services,
  projectId: string,
  id: string,
  preconditions: Preconditions,
): Promise<void> {
  return changeConfig(services, projectId, ({ pauses }, isRepeat) => {
    const existing = pauses.find((pause) => pause.id === id);
    if (existing) checkPreconditions(preconditions, existing, "pause");
    else if (!isRepeat) throw new ApiError("NotFound", "Pause not found");
    const tags = existing && [existing.tag ?? "*"];
    return { content: { pauses: pauses.filter((pause) => pause.id !== id) }, tags, result: undefined };
  });
}
