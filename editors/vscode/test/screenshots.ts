// Generates the manual's screenshots: `make screenshots`.

import * as path from "node:path";
import { expect, test } from "./harness/fixtures";
import { REPOSITORY_ROOT } from "./harness/workbench";

const THEMES = { light: "Default Light Modern", dark: "Default Dark Modern" };

for (const [name, theme] of Object.entries(THEMES)) {
  test.describe(name, () => {
    test.use({
      settings: {
        "workbench.colorTheme": theme,
        "breadcrumbs.enabled": false,
        "window.commandCenter": false,
        "window.title": "${activeEditorShort}",
        "workbench.activityBar.location": "hidden",
      },
    });

    test("a learned task", async ({ workbench, page }) => {
      await workbench.openWorkspace(path.join(REPOSITORY_ROOT, "examples/hamilton.las"));
      await workbench.openTask("hamilton.las");
      await page.keyboard.press("Control+b");
      await workbench.learnFromLens();
      await expect(workbench.panel.getByRole("heading", { level: 1 })).toHaveText("Optimal");
      await expect(workbench.getCodeLens("Accept")).toBeVisible();
      await page.mouse.move(0, 0);
      await page.screenshot({ path: path.join(REPOSITORY_ROOT, `docs/images/vscode-${name}.png`) });
    });
  });
}
