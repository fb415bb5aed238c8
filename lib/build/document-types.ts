import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import * as v from "valibot";
import { isJsonObject } from "../../shared/runtime/json.ts";
import { PACKAGE_ROOT } from "./package-root.ts";

/** Of a schema, or of an entry of a table of fields. */
function descriptionOf(field: unknown): string | undefined {
  if (!isJsonObject(field)) return undefined;
  if (typeof field.description === "string") return field.description;
  if (field.kind !== "schema") return undefined;
  return v.getDescription(field as unknown as v.GenericSchema) ?? descriptionOf(field.wrapped);
}

function withComments(declaration: string, exported: unknown): string {
  if (!isJsonObject(exported)) return declaration;
  const fields = isJsonObject(exported.entries) ? exported.entries : exported;
  return declaration.replace(/^ {4}(?:readonly )?(\w+):/gm, (line, name: string) => {
    const description = descriptionOf(fields[name]);
    return description ? `    /** ${description.replaceAll("*/", "*\\/")} */\n${line}` : line;
  });
}

/** The client's types are derived from schemas and tables. This has an editor show their fields' descriptions. */
export async function documentTypes(typesFolder: string): Promise<void> {
  for (const folder of ["shared/contract", "shared/rules"]) {
    for (const file of readdirSync(join(typesFolder, folder)).filter((name) => name.endsWith(".d.ts"))) {
      const source = pathToFileURL(join(PACKAGE_ROOT, folder, file.replace(/\.d\.ts$/, ".ts")));
      const exports: Record<string, unknown> = await import(source.href);
      const path = join(typesFolder, folder, file);
      const documented = readFileSync(path, "utf8").replace(
        /^export declare const (\w+):.*\{\n(?: .*\n)*/gm,
        (declaration, name: string) => withComments(declaration, exports[name]),
      );
      writeFileSync(path, documented);
    }
  }
}
