/** No route of the dashboard has this word in it, but a base path may, so the last one counts. */
const API_PATH = /^(.*)\/dashboard(?:\/|$)/.exec(location.pathname)?.[1] ?? "";

export const API_URL = location.origin + API_PATH;
export const DASHBOARD_PATH = `${API_PATH}/dashboard`;

/** A frame gets the portal at any address, so that no spelling of a path brings the dashboard into one. */
export const IS_PORTAL = /\/dashboard\/portal\/?$/.test(location.pathname) || self !== top;

export type Query = Record<string, string | number | undefined>;

/** Empty values are left out. */
export function withQuery(path: string, query: Query): string {
  const entries = Object.entries(query).flatMap(([name, value]) =>
    value === undefined || value === "" ? [] : [`${name}=${encodeURIComponent(value)}`],
  );
  return entries.length === 0 ? path : `${path}?${entries.join("&")}`;
}

export function triggerPath(id: string): string {
  return `/triggers/${encodeURIComponent(id)}`;
}
