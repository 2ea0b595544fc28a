import { build } from "esbuild";

const commonOptions = { bundle: true, minify: true, outdir: "dist" };

await build({
  ...commonOptions,
  entryPoints: ["src/extension.ts"],
  platform: "node",
  target: "node20",
  external: ["vscode"],
});
await build({ ...commonOptions, entryPoints: { panel: "src/webview/main.ts" } });
