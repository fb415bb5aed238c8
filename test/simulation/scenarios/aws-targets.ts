/** Requests that are signed with an assumed role, to a target whose long answers repeat the role's token and are kept. */
import { signedForAws } from "../../../shared/credentials/aws-signature.ts";
import { MINUTE } from "../../support/world.ts";
import type { Stage } from "../definitions.ts";
import { ownProject } from "../own-project.ts";
import { isFair } from "../plan.ts";
import { onWrites, rewriting } from "../planting.ts";
import type { Scenario } from "../scenario.ts";

const SCOPE = { service: "lambda", region: "eu-west-1" };

/** By the keys that the world's STS gave with its token. */
async function isSigned({ method, url, rawHeaders, body, headers }) {
  const sessionToken = headers["x-amz-security-token"] ?? "";
  const session = sessionToken.replace("localSession", "");
  const keys = { accessKeyId: `ASIALOCAL${session}`, secretAccessKey: `localSecret${session}`, sessionToken };
  const signedAt = Date.parse(headers["x-amz-date"].replace(/(....)(..)(..T..)(..)/, "$1-$2-$3:$4:"));
  const again = await signedForAws({ method, url, headers: rawHeaders, body }, { ...SCOPE, keys }, signedAt);
  return Object.fromEntries(again.headers).authorization === headers.authorization;
}

async function begin(stage: Stage) {
  const { world, plan, random } = stage;
  const project = await ownProject(stage, "signed");
  const aws = { ...SCOPE, roleArn: "arn:aws:iam::111111111111:role/jobs" };
  const filler = random.bytes(6000).toString("hex");
  const paths = [...Array(4).keys()].map((n) => `/signed/${n}`);

  return {
    async *run() {
      await project.call("POST", "/credentials", { urlPrefix: world.target.url("/signed"), aws });
      world.target.on("/signed/", ({ headers }) => ({
        body: filler + Object.fromEntries(headers)["x-amz-security-token"],
      }));
      const settings = {
        runMissed: true,
        keepResponse: true,
        requestTimeoutSeconds: 20,
        retryDelaysSeconds: Array(50).fill(5),
      };
      const ids = await project.create(
        paths.map((url, n) => ({ url, at: `now | add ${1 + (n >> 1)}s`, ...settings })),
      );
      for (const id of ids) {
        if (
          !(await project.holdsWithin(MINUTE, async () => (await project.view(id)).outcome === "succeeded"))
        ) {
          yield `starved: ${id} was never signed and sent`;
          continue;
        }
        const [execution] = (await project.call("GET", `/executions?triggerId=${id}`)).body.executions;
        const { response } = (await project.call("GET", `/executions/${execution.id}/response`)).body;
        // Under faults a body may be given up for its result's sake.
        const isExcused = !isFair(plan) && (!response || response.truncated);
        if (!isExcused && response?.body !== `${filler}***`)
          yield `answer not kept: ${id} ends in ${response?.body.slice(-20)}`;
      }
      for (const sent of project.arrivals())
        if (!(await isSigned(sent))) yield `wrong signature: ${sent.path}`;
    },
  };
}

export const awsTargets: Scenario = {
  name: "awsTargets",
  chance: 0.04,
  begin,
  plantedFaults: [
    {
      fault: "a credential that is stored with another region",
      plant: onWrites(
        (record) => record.credentials?.[0]?.value.aws,
        rewriting(({ credentials }) => (credentials[0].value.aws.region = "us-east-1")),
      ),
      caught: /^wrong signature/,
    },
    {
      fault: "a result that is stored without its whole body",
      plant: onWrites(
        (record) => record.execution?.response?.whole,
        rewriting(({ execution }) => delete execution.response.whole),
      ),
      caught: /^answer not kept/,
    },
  ],
};
