import { execSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

/** Tests wait for conditions, never for fixed delays, so only a failing test reaches this timeout. */
const TIMEOUT_MILLISECONDS = 90_000;

export default defineConfig({
  testDir: "test",
  outputDir: "out",
  workers: 1,
  reporter: "list",
  timeout: 5 * TIMEOUT_MILLISECONDS,
  expect: { timeout: TIMEOUT_MILLISECONDS },
  use: {
    actionTimeout: TIMEOUT_MILLISECONDS,
    viewport: { width: 1400, height: 800 },
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: execSync('command -v "${CHROMIUM:-chromium}"', { encoding: "utf8" }).trim(),
      args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    },
  },
  projects: [
    { name: "tests", testMatch: "*.test.ts" },
    {
      name: "screenshots",
      testMatch: "screenshots.ts",
      use: { viewport: { width: 1480, height: 800 }, deviceScaleFactor: 1.5 },
    },
  ],
});
