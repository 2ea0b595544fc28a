import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { test as base } from "@playwright/test";
import { CodeServer, type CodeServerOptions } from "./codeServer";
import { Workbench } from "./workbench";

export { expect } from "@playwright/test";

/** Each test runs in a separate VS Code instance. `test.use` can override `isTrusted` and `settings`. */
export const test = base.extend<
  CodeServerOptions & { codeServer: CodeServer; workbench: Workbench; homeDirectory: string }
>({
  isTrusted: [true, { option: true }],
  settings: [{}, { option: true }],

  homeDirectory: async ({ browserName }, use) => {
    const homeDirectory = fs.mkdtempSync(path.join(os.tmpdir(), `las-${browserName}-`));
    await use(homeDirectory);
    fs.rmSync(homeDirectory, { recursive: true, force: true, maxRetries: 5 });
  },

  codeServer: async ({ homeDirectory, isTrusted, settings }, use) => {
    const codeServer = await CodeServer.startServer(homeDirectory, { isTrusted, settings });
    await use(codeServer);
    await codeServer.stopServer();
  },

  workbench: async ({ homeDirectory, codeServer, page }, use) => {
    await use(new Workbench(page, codeServer.url, path.join(homeDirectory, "tâches à faire")));
  },
});
