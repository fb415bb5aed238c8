/** Builds `dist`, which is all that the published package runs. */
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { build as buildWithVite } from "vite";
import { FUNCTIONS, type FunctionName } from "../../shared/topology.ts";
import { cliBundleOptions, packageBundleOptions } from "./bundle-options.ts";
import { PAGES_SOURCE } from "./dashboard-pages.ts";
import { documentTypes } from "./document-types.ts";
import { makeReadableToAll } from "./file-modes.ts";
import { functionBuildOptions } from "./function-bundle.ts";
import { licenceNotices } from "./licence-notices.ts";
import { PACKAGE_ROOT, toolPath } from "./package-root.ts";

const DIST = join(PACKAGE_ROOT, "dist");

/** With a copy of the client, `error instanceof DuecallError` would be false in a test. */
const SHARED_CLIENT: Plugin = {
  name: "shared-client",
  setup: ({ onResolve }) =>
    onResolve({ filter: /\/client\/index\.ts$/ }, () => ({ path: "./client.mjs", external: true })),
};

/** Each step returns the source files that went into its output. */
async function bundle(options: BuildOptions): Promise<string[]> {
  const { metafile } = await build({ ...options, metafile: true });
  return Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
}

async function buildPages(): Promise<string[]> {
  process.env.NODE_ENV = "production";
  const result = await buildWithVite({
    root: join(PACKAGE_ROOT, PAGES_SOURCE),
    logLevel: "error",
    build: { outDir: join(DIST, "functions", "dashboard", "pages"), emptyOutDir: true },
  });
  if (!("output" in result)) throw new Error("Expected Vite to make one build of the dashboard");
  return result.output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
}

rmSync(DIST, { recursive: true, force: true });
const bundledFiles = await Promise.all([
  bundle(cliBundleOptions(join(DIST, "cli"))),
  bundle({
    ...packageBundleOptions(),
    entryPoints: ["lib/stack/index.ts"],
    outfile: join(DIST, "cdk.mjs"),
    splitting: false,
  }),
  bundle({
    ...packageBundleOptions(),
    entryPoints: ["lib/testing/index.ts"],
    outfile: join(DIST, "testing.mjs"),
    splitting: false,
    plugins: [SHARED_CLIENT],
  }),
  // The neutral platform fails the build if one of these ever imports a Node module.
  ...["client", "tasks"].map((name) =>
    bundle({
      absWorkingDir: PACKAGE_ROOT,
      entryPoints: [`lib/${name}/index.ts`],
      outfile: join(DIST, `${name}.mjs`),
      bundle: true,
      platform: "neutral",
      target: "es2022",
    }),
  ),
  ...(Object.keys(FUNCTIONS) as FunctionName[]).map((name) =>
    bundle(functionBuildOptions(name, join(DIST, "functions", name))),
  ),
  buildPages(),
]);
writeFileSync(join(DIST, "THIRD-PARTY-NOTICES.txt"), licenceNotices(bundledFiles.flat()));
execFileSync(process.execPath, [toolPath("typescript", "tsc"), "-p", "lib/build/tsconfig.types.json"], {
  cwd: PACKAGE_ROOT,
  stdio: "inherit",
});
await documentTypes(join(DIST, "types"));
makeReadableToAll(DIST);
chmodSync(join(DIST, "cli", "duecall.mjs"), 0o755);
