// Fails if a file of shared/ imports from its own floor's neighbour or from above, or if files import in a circle.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";

/** Lowest first. Types count as imports too. */
const FLOORS = [
  ["topology.ts"],
  ["runtime"],
  ["rules"],
  ["model"],
  ["sending", "contract", "migrations/steps"],
  ["store", "client"],
  ["migrations"],
  ["credentials", "wake-ups", "audit"],
  ["projects"],
  ["limits"],
  ["triggers"],
  ["scheduling", "reports", "http"],
  ["waiting"],
  ["firing", "sweeping"],
];

const root = process.argv[2] ?? "shared";
const files = readdirSync(root, { recursive: true })
  .map((file) => file.replaceAll("\\", "/"))
  .filter((file) => file.endsWith(".ts"));
const importsOf = new Map(
  files.map((file) => {
    const paths = readFileSync(`${root}/${file}`, "utf8").matchAll(/(?:from |import ?\(?)"(\.[^"]+\.ts)"/g);
    return [file, [...paths].map(([, path]) => posix.join(posix.dirname(file), path))];
  }),
);
const folderOf = (file) =>
  [posix.dirname(file), file.split("/")[0]].find((name) => FLOORS.flat().includes(name));
const floorOf = (file) => FLOORS.findIndex((folders) => folders.includes(folderOf(file)));
const problems = [];

for (const [file, imported] of importsOf) {
  if (floorOf(file) < 0) problems.push(`${file} is on no floor; add its folder to FLOORS`);
  for (const other of imported) {
    const isBelow = floorOf(other) >= 0 && floorOf(other) < floorOf(file);
    if (folderOf(other) !== folderOf(file) && !isBelow)
      problems.push(`${file} imports ${other}, which is not below it`);
  }
}

const visited = new Set();
function findCircles(file, path) {
  if (path.includes(file)) problems.push(`Circle: ${[...path.slice(path.indexOf(file)), file].join(" > ")}`);
  if (visited.has(file)) return;
  visited.add(file);
  for (const other of importsOf.get(file) ?? []) findCircles(other, [...path, file]);
}
for (const file of files) findCircles(file, []);

for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
