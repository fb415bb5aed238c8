import { WITHHELD } from "../../../shared/audit/call-audit.ts";
import { ensureQStashKeys, rotateQStashKeys } from "../../../shared/projects/qstash-keys.ts";
import type { Routes } from "../http/route.ts";

export const KEY_ROUTES: Routes = {
  "GET /keys": {
    access: "admin",
    answer: ({ services, projectId }) => ensureQStashKeys(services, projectId),
  },
  "POST /keys/rotate": {
    access: "admin",
    async answer({ services, projectId, audit }) {
      await audit.intend({
        action: "qstash-keys.rotate",
        subject: null,
        to: { current: WITHHELD, next: WITHHELD },
      });
      return rotateQStashKeys(services, projectId);
    },
  },
};
