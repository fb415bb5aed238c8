import { execFileSync } from "node:child_process";
import { SETTING_VARIABLES } from "../../shared/runtime/settings.ts";

/** The Node version that Lambda runs. */
export const lambdaNode = () =>
  process.env.DUECALL_BUNDLE_NODE ?? execFileSync(".ci/install-node-24", { encoding: "utf8" }).trim();

/** What a bundle needs to work on an idle deployment's engines. */
export function lambdaEnvironment({ services, table }, endpoint: string = table.endpoint) {
  return {
    ...Object.fromEntries(
      Object.entries(SETTING_VARIABLES).map(([setting, variable]) => [
        variable,
        // An idle deployment has no API.
        setting === "apiUrl" ? "http://127.0.0.1" : services.settings(setting),
      ]),
    ),
    [SETTING_VARIABLES.allowedTargetRanges]: "127.0.0.1/32",
    AWS_ENDPOINT_URL: endpoint,
    AWS_ACCESS_KEY_ID: table.accessKeyId,
    AWS_SECRET_ACCESS_KEY: "local",
    AWS_REGION: "us-east-1",
    AWS_EC2_METADATA_DISABLED: "true",
    NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
  };
}
