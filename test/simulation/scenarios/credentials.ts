/** Fixed and OAuth 2 credentials that are replaced and deleted, a token server that fails, and tokens that are revoked. */
import { SECOND } from "../../support/world.ts";
import { BINDS_MS, flowTiming } from "../checks/flow-timing.ts";
import { echoing, leaksIn, newSecret } from "../checks/secrets.ts";
import { SEND_PATH, type Stage } from "../definitions.ts";
import type { Evidence } from "../evidence.ts";
import { isFair } from "../plan.ts";
import { misdirect, onEveryCall, onWrites, rewriting } from "../planting.ts";
import type { Scenario } from "../scenario.ts";

const TOKEN_PATH = "/token";

/** What requests may carry from the start of one change until the end of the next. With no `secret`, nothing. */
interface Era {
  secret?: string;
  from: number;
  until: number;
}

async function begin(stage: Stage) {
  const { world, plan, ledger, random } = stage;
  const eras: Era[] = [];
  /** By the value of `Authorization`. */
  const issued = new Map<string, { secret: string; expiresAt: number; isToken?: true; isRevoked?: true }>();
  let credentialId: string | undefined;

  function someCredential(secret: string) {
    if (random.chance(0.5))
      return {
        oauth2: { tokenUrl: world.target.url(TOKEN_PATH), clientId: "duecall", clientSecret: secret },
      };
    issued.set(`Bearer ${secret}`, { secret, expiresAt: Infinity });
    return { headers: { Authorization: `Bearer ${secret}` } };
  }

  async function change() {
    const secret = credentialId && random.chance(0.2) ? undefined : newSecret(random);
    const previous = eras.at(-1);
    eras.push({ secret, from: world.now(), until: Infinity });
    const json = secret && { urlPrefix: world.target.url(SEND_PATH), ...someCredential(secret) };
    const call = () =>
      json
        ? world.api("POST", "/credentials", { json })
        : world.api("DELETE", `/credentials/${credentialId}`);
    const { reply } = await ledger.perform({ kind: "credential" }, call, Infinity);
    credentialId = reply.body.credential?.id;
    if (previous) previous.until = world.now();
  }

  function grant({ headers, body }) {
    const basic = headers.find(([name]) => name === "Authorization")?.[1].slice("Basic ".length);
    const secret = basic ? atob(basic).split(":")[1] : new URLSearchParams(String(body)).get("client_secret");
    if (stage.isRaging() && plan.hazards.includes("badConnections") && random.chance(0.3)) {
      const refusal = JSON.stringify({ error: "invalid_client", error_description: `Not ${secret}` });
      return random.pick([
        { status: 500 },
        { status: 401, body: refusal },
        { hang: true },
        { fail: "reset" },
      ]);
    }
    const [token, lifeSeconds] = [newSecret(random), random.pick([20, 3600])];
    issued.set(`Bearer ${token}`, { secret, expiresAt: world.now() + lifeSeconds * SECOND, isToken: true });
    const json = { access_token: token, token_type: "Bearer", expires_in: lifeSeconds };
    return { body: JSON.stringify(json), latencyMs: random.between(1, 20) };
  }

  function answer(request, usual) {
    if (request.url.endsWith(TOKEN_PATH)) return grant(request);
    const value = request.headers.find(([name]) => name.toLowerCase() === "authorization")?.[1];
    const known = issued.get(value);
    if (known?.isToken && stage.isRaging() && random.chance(0.1)) known.isRevoked = true;
    return known ? echoing(known.isRevoked ? { status: 401 } : usual, value) : usual;
  }

  function* check(evidence: Evidence) {
    const { sends, callbacks, triggerById, time } = evidence;
    const { begunFrom } = flowTiming(evidence);
    for (const send of sends) {
      const { triggerId, execution, writtenAt, headers } = send;
      const it = `${triggerId} at ${time(writtenAt)}`;
      const known = issued.get(headers.authorization);
      const mayBind = ({ from, until }) => from <= writtenAt && until >= begunFrom(send) - BINDS_MS;
      if (
        !eras.some((era) => mayBind(era) && era.secret === known?.secret) ||
        (headers.authorization && !known)
      )
        yield `wrong credential: ${it} had ${headers.authorization ?? "none"}`;
      if (known?.expiresAt < begunFrom(send)) yield `wrong credential: ${it} had a token that had expired`;
      const previous = triggerById.get(triggerId)?.executions[execution?.attemptNumber - 2];
      if (execution?.responseStatus === 401 && execution.isDeadLetter && previous?.responseStatus !== 401)
        yield `refused token counted: ${it} got no second attempt`;
    }
    for (const { path, headers } of callbacks)
      if (headers.authorization) yield `wrong credential: ${path} is outside the prefix, and had one`;
    yield* leaksIn(evidence);
  }

  await change();
  return {
    answer,
    check,
    async run() {
      for (let left = random.between(0, 3); left > 0 && stage.isRaging(); left--) {
        await world.clock.sleep(random.between(0, plan.stormMs / 2));
        await change();
      }
    },
  };
}

export const credentials: Scenario = {
  name: "credentials",
  chance: 0.12,
  // An attempt waits for the token that another executor is fetching, and so shares that one's troubles.
  adapt: (plan) => (isFair(plan) ? {} : { hazards: [...new Set([...plan.hazards, "badConnections"])] }),
  begin,
  plantedFaults: [
    {
      fault: "a new credential that is not stored",
      plant: onEveryCall(({ input }) => input.Item?.pk.S.startsWith("V#"), misdirect),
      caught: /^wrong credential/,
    },
    {
      fault: "a refused token that makes a dead letter",
      plant: onWrites(
        (record) => record.execution?.refusedTokenId,
        rewriting(({ execution }) => Object.assign(execution, { isDeadLetter: true })),
      ),
      caught: /^refused token counted/,
    },
    {
      fault: "a response that is stored unmasked",
      plant: (world) =>
        onWrites(
          (record) => record.execution?.response,
          rewriting(
            ({ execution }) =>
              (execution.response.body = world.target.arrivals.at(-1).headers.authorization ?? ""),
          ),
        )(world),
      caught: /^secret leaked/,
    },
  ],
};
