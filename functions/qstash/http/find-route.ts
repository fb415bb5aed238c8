import { ApiError } from "../../../shared/runtime/errors.ts";
import type { Route, Routes } from "./route.ts";
import { percentDecoded } from "./values.ts";

const LEFT_OUT = /^\/v2\/(workflows)\b|^\/(llm)\//;

export interface Found {
  route: Route;
  /** Such as `GET /queues/{name}`. */
  signature: string;
  name: string;
  destination: string;
}

function patternOf(path: string): RegExp {
  const source = path
    .replace("{name}", "(?<name>[^/]+)")
    .replace("{name+}", "(?<name>.+?)")
    .replace("{destination}", "(?<destination>.+)");
  return new RegExp(`^/+v2${source}/?$`);
}

/** Reads the whole path as the caller wrote it, since only that keeps a destination's trailing slash. */
export function createRouter(routes: Routes): (method: string, fullPath: string) => Found {
  const rows = Object.entries(routes).map(([signature, route]) => {
    const [method, path = ""] = signature.split(" ");
    return { signature, route, method, pattern: patternOf(path) };
  });
  return (method, fullPath) => {
    const path = /(?:\/qstash)+(\/.*)$/.exec(fullPath)?.[1] ?? "";
    const onPath = rows.filter(({ pattern }) => pattern.test(path));
    const row = onPath.find((each) => each.method === method);
    if (row) {
      // An SDK appends an id as it is, and without one the call would change every message.
      if (method !== "GET" && path.endsWith("/") && `${row.signature}/{name}` in routes)
        throw new ApiError("BadRequest", "The id at the end of the path is empty");
      const { name = "", destination = "" } = row.pattern.exec(path)?.groups ?? {};
      return { ...row, name: percentDecoded(name), destination };
    }
    if (onPath.length > 0) throw new ApiError("MethodNotAllowed", `This path does not take ${method}`);
    const leftOut = LEFT_OUT.exec(path);
    if (leftOut) throw new ApiError("BadRequest", `${leftOut[0]} is not supported`);
    throw new ApiError("NotFound", "There is no such endpoint. QSTASH_URL must end in /qstash");
  };
}
