import { NEVER_FORWARDED } from "../../../../shared/rules/own-headers.ts";
import { refuseField } from "../../../../shared/rules/refusal.ts";

/** Reads `Name: value` lines. Refuses what the API would drop without a word. */
export function headersIn(text: string): Record<string, string> {
  const byLowerName = new Map<string, [string, string]>();
  for (const [index, line] of text.split("\n").entries()) {
    if (line.trim() === "") continue;
    const colon = line.indexOf(":");
    const name = line.slice(0, Math.max(colon, 0)).trim();
    const value = line.slice(colon + 1).trim();
    // The API sends `ttr-forward-NAME` in place of any `NAME`.
    const lowerName = name.toLowerCase().replace(/^ttr-forward-/, "");
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name))
      refuseField("headers", `must each be "Name: value", and line ${index + 1} is not`);
    if (/[^\t -~\u0080-\u00ff]/.test(value))
      refuseField("headers", `can hold only Latin-1 text, and line ${index + 1} has more`);
    if (byLowerName.has(lowerName)) refuseField("headers", `name ${name} twice. Put its values on one line`);
    if (NEVER_FORWARDED.has(lowerName))
      refuseField(
        "headers",
        `can't include ${name}, which Duecall sets or drops for each attempt. Remove it`,
      );
    byLowerName.set(lowerName, [name, value]);
  }
  return Object.fromEntries(byLowerName.values());
}
