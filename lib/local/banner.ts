import type { QStashKeys } from "../../shared/model/qstash.ts";
import type { LocalServer } from "./server.ts";

export interface BannerOptions {
  dataDirectory: string;
  publicTargetsOnly: boolean;
  testClock: boolean;
  qstashKeys: QStashKeys;
}

/** The commands are one line each. The first two have only double quotes, so that they paste into any shell. */
export function banner({ url, apiKey, echoUrl }: LocalServer, options: BannerOptions): string {
  const curl = (path: string): string => `curl ${url}${path} -H "ttr-api-key: ${apiKey}"`;
  const [invitation, target] = options.publicTargetsOnly
    ? [
        "Only public targets are allowed. Put yours in place of YOUR_URL to send it a request in 3 seconds:",
        "YOUR_URL",
      ]
    : [
        "Try it. This sends a request to the built-in target in 3 seconds, and you will see it arrive here:",
        echoUrl,
      ];
  const movingTheClock = `
To move the clock ahead, and send everything that is due on the way:

  ${curl("/local/clock")} -H "Content-Type: application/json" -d '{"advance": "1h"}'
`;
  return `
Duecall is running. Ctrl-C stops it.

  API        ${url}
  API key    ${apiKey}
  Dashboard  ${url}/dashboard/#key=${apiKey}
  Data       ${options.dataDirectory}

${invitation}

  ${curl("/schedule")} -H "ttr-url: ${target}" -H "ttr-scheduled-at: now | add 3s" -d hello

Then read its result, in the dashboard or with:

  ${curl("/executions")}

For the duecall command and your own code, in another terminal:

  export DUECALL_URL=${url} DUECALL_API_KEY=${apiKey}

For a program written for QStash:

  export QSTASH_URL=${url}/qstash QSTASH_TOKEN=${apiKey}
  export QSTASH_CURRENT_SIGNING_KEY=${options.qstashKeys.current} QSTASH_NEXT_SIGNING_KEY=${options.qstashKeys.next}
${options.testClock ? movingTheClock : ""}`;
}
