import type { ACK_ENDPOINTS } from "../../shared/contract/ack-endpoints.ts";
import { acknowledge, noteHeartbeat } from "../../shared/firing/acknowledge.ts";
import type { Operations } from "../../shared/http/http-handler.ts";
import type { Services } from "../../shared/runtime/services.ts";

export function ackOperations(services: Services): Operations<typeof ACK_ENDPOINTS> {
  return {
    async acknowledge({ pathValue: token, body }) {
      await acknowledge(services, token, body);
      return { ok: true };
    },
    sendHeartbeat: ({ pathValue: token, body }) => noteHeartbeat(services, token, body.progress),
  };
}
