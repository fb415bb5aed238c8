import { BackgroundWork } from "../../lib/local/background-work.ts";
import { createConsoleLog } from "../../lib/local/console-log.ts";
import { dataFolderAt } from "../../lib/local/data-folder.ts";
import { createDeployment } from "../../lib/local/deployment.ts";
import { startEngines } from "../../lib/local/engines/engines.ts";
import { CallAudit } from "../../shared/audit/call-audit.ts";
import { authenticate } from "../../shared/projects/callers.ts";
import { putPolicy } from "../../shared/projects/policies.ts";
import { createProject } from "../../shared/projects/projects.ts";
import { systemClock } from "../../shared/runtime/clock.ts";
import { inChunks } from "../../shared/runtime/collections.ts";
import { scheduleTriggers } from "../../shared/scheduling/schedule.ts";
import { temporaryFolder } from "../local/dev-server.ts";
import { HEADERS, type Job } from "./contender.ts";

/** The local engines with their data on disk, and nothing firing. */
export async function startIdleDeployment() {
  const folder = dataFolderAt(temporaryFolder());
  folder.create();
  const engines = await startEngines(folder);
  const log = createConsoleLog(console.error);
  const work = new BackgroundWork(systemClock, log);
  const { services, table } = await createDeployment({
    folder,
    engines,
    work,
    log,
    allowedTargetRanges: "",
    dynamoDbUrl: undefined,
  });
  const { projectId, apiKey } = await createProject(services, { name: "bench" });
  const caller = await authenticate(services, apiKey);

  async function add(jobs: Job[], body: Buffer, tags: string[] = []) {
    const inputs = jobs.map(({ url, at }) => ({
      request: { method: "POST", url, headers: Object.entries(HEADERS), body },
      scheduledAt: new Date(at).toISOString(),
      runMissed: true,
      tags,
      nameOf: String,
    }));
    const ids = [];
    for (const chunk of inChunks(inputs, 1000)) {
      for (const { triggerId } of await scheduleTriggers(services, caller, chunk)) ids.push(triggerId);
    }
    return ids;
  }
  return {
    services,
    table,
    projectId,
    add,
    putPolicy: (policy) =>
      putPolicy(services, projectId, policy, {
        headers: {},
        audit: new CallAudit(services, projectId, { keyId: null, keyName: "bench" }),
      }),
    stop: engines.stop,
  };
}
