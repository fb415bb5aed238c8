import type { Fetched } from "../model/access-token.ts";
import type { CredentialValues } from "../rules/credential-kinds.ts";
import { refuseField } from "../rules/refusal.ts";
import { TOKEN_TIMEOUT_SECONDS } from "../rules/timings/tokens.ts";
import { ROLE_ARN } from "../runtime/settings.ts";
import { type AwsKeys, signedForAws } from "./aws-signature.ts";
import type { AttemptContext, CredentialKind, ReadyCredential } from "./kind.ts";

type AwsSigner = CredentialValues<"aws">;

/** The most that a role gets when another role assumes it. */
const SESSION_SECONDS = 3600;

function checkedName(field: "service" | "region", given: string, example: string): string {
  const name = given.toLowerCase();
  if (!/^[a-z0-9][a-z0-9.-]{1,62}$/.test(name))
    refuseField(`aws.${field}`, `must be a name such as ${example}`);
  return name;
}

function checkRole(roleArn: string, assumableRoles: string): void {
  if (!ROLE_ARN.test(roleArn)) refuseField("aws.roleArn", "must be like arn:aws:iam::123456789012:role/NAME");
  if (assumableRoles !== "*" && !assumableRoles.split(" ").includes(roleArn))
    refuseField(
      "aws.roleArn",
      "is not among the assumableRoles of this deployment. Add it there, and deploy",
    );
}

/** The external id keeps one project from using a role that was meant for another. */
async function assume(roleArn: string, { services, projectId }: AttemptContext): Promise<Fetched> {
  const sts = await services.aws.sts();
  const { AssumeRoleCommand } = await import("@aws-sdk/client-sts");
  const command = new AssumeRoleCommand({
    RoleArn: roleArn,
    RoleSessionName: `duecall-${projectId}`,
    ExternalId: projectId,
    DurationSeconds: SESSION_SECONDS,
  });
  try {
    const { Credentials } = await sts.send(command, {
      abortSignal: AbortSignal.timeout(TOKEN_TIMEOUT_SECONDS * 1000),
    });
    const keys = {
      accessKeyId: Credentials?.AccessKeyId,
      secretAccessKey: Credentials?.SecretAccessKey,
      sessionToken: Credentials?.SessionToken,
    };
    return { value: JSON.stringify(keys), expiresInSeconds: SESSION_SECONDS };
  } catch (error) {
    // STS's own message names the account and its roles, and any key can read this one.
    const { name } = error as Error;
    const advice =
      ". It must be among assumableRoles, and trust Duecall with the project's id as the external id";
    return {
      errorMessage: `The credential's role could not be assumed (${name})${/^AccessDenied/.test(name) ? advice : ""}`,
    };
  }
}

function signingWith({ service, region }: AwsSigner, keys: AwsKeys): ReadyCredential {
  const secrets = [keys.accessKeyId, keys.secretAccessKey, keys.sessionToken ?? ""];
  return {
    secrets,
    async applyTo(request, now) {
      const signed = await signedForAws(request, { service, region, keys }, now);
      // With its signature, anyone could repeat the request for some minutes.
      const [, authorization = ""] = signed.headers.find(([name]) => name === "authorization") ?? [];
      secrets.push(authorization.split("=").at(-1) ?? "");
      return signed;
    },
  };
}

export const aws: CredentialKind<AwsSigner> = {
  check({ service, region, roleArn, accessKeyId, secretAccessKey }, { settings }) {
    if (roleArn ? accessKeyId || secretAccessKey : !accessKeyId || !secretAccessKey)
      refuseField("aws", "must have either roleArn, or accessKeyId and secretAccessKey");
    if (roleArn) checkRole(roleArn, settings("assumableRoles"));
    if (accessKeyId && !/^\w+$/.test(accessKeyId))
      refuseField("aws.accessKeyId", "must be letters and digits");
    if (accessKeyId?.startsWith("ASIA"))
      refuseField("aws.accessKeyId", "is of a session, which ends. Use roleArn");
    return {
      service: checkedName("service", service, "lambda or execute-api"),
      region: checkedName("region", region, "eu-west-1"),
      roleArn,
      accessKeyId,
      secretAccessKey,
    };
  },
  headerNames: ({ roleArn }) => ["authorization", "x-amz-date", ...(roleArn ? ["x-amz-security-token"] : [])],
  secretsSent(signer, token) {
    const { accessKeyId = "", secretAccessKey = "" } = signer;
    return signingWith(signer, token ? JSON.parse(token.value) : { accessKeyId, secretAccessKey }).secrets;
  },
  async prepare(signer, context) {
    const { roleArn, accessKeyId = "", secretAccessKey = "" } = signer;
    if (!roleArn) return signingWith(signer, { accessKeyId, secretAccessKey });
    const outcome = await context.sharedToken(() => assume(roleArn, context));
    return "errorMessage" in outcome
      ? outcome
      : { ...signingWith(signer, JSON.parse(outcome.token.value)), ...outcome };
  },
};
