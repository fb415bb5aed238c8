import { type AlertTarget, type SealedAlert, sealed } from "../model/alert.ts";
import { ALERT_FORMATS, formatNameOf } from "../reports/alert-formats/all-formats.ts";
import { alertLines } from "../reports/alert-lines.ts";
import { isoTime, MINUTE_MS } from "../rules/durations.ts";
import { SHORTEST_ALERT_PERIOD_MS, SWEEP_CHORE_MS } from "../rules/timings/wake-ups.ts";
import { allFinished, mapConcurrently } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import { errorFields } from "../runtime/telemetry.ts";
import {
  type AlertState,
  deleteAlertState,
  readAlertedProjectIds,
  readAlertState,
  saveAlertState,
  withSent,
} from "../store/alerts.ts";
import { readConfigHead } from "../store/configs.ts";
import { readProject } from "../store/projects.ts";
import { unlessRaceLost } from "../store/races.ts";
import { readTriggers } from "../store/triggers.ts";
import { createCallback } from "../triggers/callbacks.ts";
import { readViews } from "../triggers/read-views.ts";
import { countBadNews } from "./count-bad-news.ts";

/** A row is left alone until a repeat of its write can no longer land and bring it back. */
const SETTLED_MS = 5000;

/** A call that sets the URL, and the executors that noted news for the last one, are long done by then. */
const FORGOTTEN_AFTER_MS = 10 * MINUTE_MS;

const PROJECTS_AT_ONCE = 8;

async function messageOf(
  services: Services,
  projectId: string,
  alert: SealedAlert,
  target: AlertTarget,
): Promise<object> {
  const { deadLetters, expired, missedRuns, skipped, failedCallbacks, heldTags } = alert;
  const ids = alert.examples.map(({ triggerId }) => triggerId);
  const [project, triggers] = await allFinished([
    readProject(services, projectId),
    readTriggers(services, projectId, ids),
  ]);
  const examples = await readViews(
    services,
    triggers.flatMap((trigger) => (trigger && !trigger.isErased ? trigger : [])),
  );
  const period = { since: isoTime(alert.since), until: isoTime(alert.until) };
  const facts = { ...period, deadLetters, expired, missedRuns, skipped, failedCallbacks, heldTags, examples };
  return ALERT_FORMATS[formatNameOf(target)].bodyOf(alertLines(project?.name ?? projectId, facts), facts);
}

/** The callback's id follows from the sealed alert, so repeating this after a crash makes no second one. */
async function sendSealed(services: Services, state: AlertState, target: AlertTarget): Promise<AlertState> {
  const { projectId, sealed: alert } = state;
  if (!alert) return state;
  const name = { projectId, id: `${projectId}.${alert.until}` };
  await createCallback(services, name, target.url, await messageOf(services, projectId, alert, target));
  return saveAlertState(services, { ...withSent(state, name.id), sealed: undefined });
}

/** For a project whose alerts were deleted. */
async function dropBadNews(
  services: Services,
  stored: AlertState,
  until: number,
  hasTime: () => boolean,
): Promise<void> {
  const state = await countBadNews(services, stored, until, hasTime);
  if (until >= state.setAt + FORGOTTEN_AFTER_MS) await deleteAlertState(services, state);
  else if (state.draft || state.sealed)
    await saveAlertState(services, { ...state, draft: undefined, sealed: undefined });
}

/** Throws `LostRace` if another sweep is at work on the project. */
async function alertProject(services: Services, projectId: string, hasTime: () => boolean): Promise<void> {
  const stored = await readAlertState(services, projectId);
  if (!stored) return;
  const { alerts } = await readConfigHead(services, projectId);
  const until = services.clock.now() - SETTLED_MS;
  if (!alerts) return dropBadNews(services, stored, until, hasTime);

  const resumed = await sendSealed(services, stored, alerts);
  if (until < (resumed.toldUntil ?? 0) + SHORTEST_ALERT_PERIOD_MS) return;
  const { draft, ...state } = await countBadNews(services, resumed, until, hasTime);
  if (draft) {
    const next = { ...state, sealed: sealed(draft, state.toldUntil, until), toldUntil: until };
    await sendSealed(services, await saveAlertState(services, next), alerts);
  } else if (resumed.counted) {
    await saveAlertState(services, state);
  }
}

/** Gives each project that has alerts, and bad news since its last one, its next. One that fails delays no other. */
export async function sendAlerts(services: Services): Promise<void> {
  const stopAt = services.clock.now() + SWEEP_CHORE_MS;
  const hasTime = (): boolean => services.clock.now() < stopAt;
  const failures: unknown[] = [];
  await mapConcurrently(await readAlertedProjectIds(services), PROJECTS_AT_ONCE, (projectId) =>
    unlessRaceLost(alertProject(services, projectId, hasTime)).catch((error) => {
      services.log.error("Alert left to the next sweep", { projectId, ...errorFields(error) });
      failures.push(error);
    }),
  );
  if (failures.length > 0) throw failures[0];
}
