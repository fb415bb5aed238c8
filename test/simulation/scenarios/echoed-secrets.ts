/** Triggers that have secrets of their own, in the URL and in headers, and a target that repeats them. */
import { echoing, leaksIn, newSecret } from "../checks/secrets.ts";
import { onWrites, rewriting } from "../planting.ts";
import type { Scenario } from "../scenario.ts";

const SECRET_HEADERS = ["X-Api-Key", "Cookie", "X-Auth-Token"];

export const echoedSecrets: Scenario = {
  name: "echoedSecrets",
  chance: 0.1,
  begin: ({ random }) => ({
    define({ item }) {
      item.url += `?token=${newSecret(random)}`;
      item.headers = { ...item.headers, [random.pick(SECRET_HEADERS)]: newSecret(random) };
    },
    answer({ url, headers }, usual) {
      const values = headers
        .filter(([name]) => /^(x-api-key|cookie|x-auth-token)$/i.test(name))
        .map(([, value]) => value);
      return values.length > 0 ? echoing(usual, [url, ...values].join(" ")) : usual;
    },
    check: leaksIn,
  }),
  plantedFaults: [
    {
      fault: "a response that is stored with the URL that it repeats",
      plant: onWrites(
        (record) => record.execution?.response,
        rewriting(({ execution, definition }) => (execution.response.body = definition.url)),
      ),
      caught: /^secret leaked/,
    },
  ],
};
