// Bundles src/ into dist/, which is committed so that building weir needs no Node.
// With --check it only fails if dist/ is out of date.
import { build } from "esbuild";
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";

/** @param {string} folder @returns {string} */
function notice(folder) {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  if (!file) throw new Error(`${name} has no licence file`);
  return `== ${name} ${version}\n\n${readFileSync(`${folder}/${file}`, "utf8").trim()}\n`;
}

const { outputFiles, metafile } = await build({
  entryPoints: { console: "src/main.ts" },
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  legalComments: "none",
  metafile: true,
  write: false,
});
const packages = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /^node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []),
);
const licences = ["The console includes these libraries.\n", ...[...packages].sort().map(notice)];

mkdirSync("dist", { recursive: true });
for (const { path, text } of [...outputFiles, { path: "dist/licences.txt", text: licences.join("\n") }]) {
  if (!process.argv.includes("--check")) writeFileSync(path, text);
  else if (readFileSync(path, "utf8") !== text) throw new Error(`${path} is stale: npm run build`);
}
