import type { Change } from "../audit/call-audit.ts";
import type { PauseRecord } from "../model/pause.ts";
import { resolvePauseEnd } from "../rules/periods.ts";
import { checkPolicyTag } from "../rules/policy-values.ts";
import { refuse } from "../rules/refusal.ts";
import { ApiError } from "../runtime/errors.ts";
import { newId } from "../runtime/ids.ts";
import { randomToken } from "../runtime/random.ts";
import type { Services } from "../runtime/services.ts";
import { changeConfig } from "./change-config.ts";
import { type ConditionalCall, checkPreconditions } from "./preconditions.ts";

const MOST_PAUSES = 1000;

function changeOf(from: PauseRecord | undefined, to: PauseRecord | undefined): Change {
  const shown = (pause?: PauseRecord): object | undefined =>
    pause && { paused: true, until: pause.until && new Date(pause.until).toISOString(), note: pause.note };
  const action = !from ? "pause.create" : to ? "pause.update" : "pause.delete";
  return { action, subject: (from ?? to)?.tag ?? null, from: shown(from), to: shown(to) };
}

export function putPause(
  services: Services,
  projectId: string,
  wanted: { tag?: string | null; until?: string | null; note?: string | null },
  { headers, audit }: ConditionalCall,
): Promise<PauseRecord> {
  const now = services.clock.now();
  const tag = wanted.tag ?? undefined;
  if (tag !== undefined) checkPolicyTag(tag, "tag");
  const until = wanted.until ? resolvePauseEnd(wanted.until, now) : undefined;
  const version = randomToken(services.random);
  const created = { id: newId(now, services.random), createdAt: now };

  return changeConfig(services, projectId, async ({ pauses }) => {
    const existing = pauses.find((pause) => pause.tag === tag);
    if (existing?.version === version) return { content: {}, tags: [tag ?? "*"], result: existing };
    checkPreconditions(headers, existing, "pause");
    const others = pauses.filter((pause) => pause !== existing);
    if (others.length >= MOST_PAUSES)
      refuse(
        `A project can have at most ${MOST_PAUSES} pauses; a pattern such as customer:* covers any number of tags`,
      );
    const { id, createdAt } = existing ?? created;
    const pause = { id, tag, until, note: wanted.note || undefined, version, createdAt };
    await audit.intend(changeOf(existing, pause));
    return { content: { pauses: [pause, ...others] }, tags: [tag ?? "*"], result: pause };
  });
}

export function deletePause(
  services: Services,
  projectId: string,
  id: string,
  { headers, audit }: ConditionalCall,
): Promise<void> {
  return changeConfig(services, projectId, async ({ pauses }, isRepeat) => {
    const existing = pauses.find((pause) => pause.id === id);
    if (!existing && isRepeat) return { content: {}, result: undefined };
    if (!existing) throw new ApiError("NotFound", "Pause not found");
    checkPreconditions(headers, existing, "pause");
    await audit.intend(changeOf(existing, undefined));
    const others = pauses.filter((pause) => pause !== existing);
    return { content: { pauses: others }, tags: [existing.tag ?? "*"], result: undefined };
  });
}
