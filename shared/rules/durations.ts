export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export function startOfSecond(time: number): number {
  return Math.floor(time / SECOND_MS) * SECOND_MS;
}

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}

export function optionalTime(time: number | undefined): string | null {
  return time === undefined ? null : isoTime(time);
}
