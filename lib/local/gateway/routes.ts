import { FUNCTION_BY_PATH_SEGMENT, FUNCTIONS_WITH_SUBPATHS } from "../../../shared/topology.ts";

export type HttpFunctionName =
  "api" | (typeof FUNCTION_BY_PATH_SEGMENT)[keyof typeof FUNCTION_BY_PATH_SEGMENT];

export interface Route {
  functionName: HttpFunctionName;
  resource: string;
  /** What `{proxy+}` matched, still percent-encoded. */
  proxy?: string;
}

const functionBySegment = new Map<string, HttpFunctionName>(Object.entries(FUNCTION_BY_PATH_SEGMENT));

/** The REST API's resource for a path below the stage. API Gateway ignores a trailing slash. */
export function routeOf(path: string): Route {
  const [first = "", ...rest] = path.replace(/\/$/, "").split("/").slice(1);
  const functionName = functionBySegment.get(first);
  if (first === "" && rest.length === 0) return { functionName: "api", resource: "/" };
  if (functionName && rest.length === 0) return { functionName, resource: `/${first}` };
  if (functionName && FUNCTIONS_WITH_SUBPATHS.includes(functionName)) {
    return { functionName, resource: `/${first}/{proxy+}`, proxy: rest.join("/") };
  }
  return { functionName: "api", resource: "/{proxy+}", proxy: [first, ...rest].join("/") };
}
